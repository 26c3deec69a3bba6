/** Puts the viewer together. */

import { bindAddress } from "./address.js";
import { complain } from "./captions.js";
import { bindCharts } from "./charts.js";
import { bindCommands } from "./commands.js";
import { bindDock } from "./dock.js";
import { byId } from "./dom.js";
import { bindEvents } from "./events.js";
import { bindFiles } from "./files.js";
import { bindInspector } from "./inspector.js";
import { bindLedger } from "./ledger.js";
import { bindPlainData } from "./plain.js";
import { bindScoreboard } from "./scoreboard.js";
import { EmbeddedSource, ServerSource } from "./source.js";
import { Viewer } from "./viewer.js";

const JOIN_FROM_START_TURNS = 50;
const PROJECTED_S = 60;

async function start() {
  const { api } = document.body.dataset;
  const source = api
    ? new ServerSource(api)
    : new EmbeddedSource(JSON.parse(byId("embedded").textContent ?? ""));
  const match = await source.overview();
  const drawing = match.drawn ? (await source.drawingModule(match.game)).createDrawing(match) : null;
  const viewer = new Viewer(source, match, drawing);
  byId("subtitle").textContent = [match.map_size.replace("x", " × "), `${match.names.length} seats`]
    .filter(Boolean)
    .join(" · ");

  for (const bind of [bindScoreboard, bindCharts, bindEvents, bindLedger, bindDock, bindFiles, bindCommands])
    bind(viewer);
  if (drawing) bindInspector(viewer, drawing);
  else bindPlainData(viewer);
  if (source instanceof ServerSource) bindServer(viewer, source);
  if (new URLSearchParams(location.search).has("projector")) bindProjector(viewer);

  viewer.playback.playing = true;
  if (match.live && match.turns > JOIN_FROM_START_TURNS) viewer.playback.seek(match.turns - 5);
  bindAddress(viewer);
}

/**
 * @param {Viewer} viewer
 * @param {ServerSource} source
 */
function bindServer(viewer, source) {
  const { match, reel, playback } = viewer;
  let reachable = true;
  source.onContact = (contact) => {
    if (contact !== reachable) viewer.redraw();
    reachable = contact;
  };
  viewer.gauges.push(() => {
    const damage = reel.damage && playback.turn + 1 >= reel.damage.turn ? reel.damage : null;
    const waiting = !reachable
      ? "Waiting for the server…"
      : match.turns < 0
        ? "The bots are getting ready…"
        : "";
    complain(damage ? `Turn ${damage.turn} cannot be shown: ${damage.reason}` : waiting);
  });
  if (match.live) {
    source.follow((progress) => {
      Object.assign(match, progress);
      viewer.changed();
    });
  }
}

/**
 * Plays quickly enough to keep an audience, and tells the page around it when there is no more to see.
 * @param {Viewer} viewer
 */
function bindProjector(viewer) {
  const { match, playback, reel } = viewer;
  document.body.classList.add("projected");
  viewer.gauges.push(() => {
    if ((match.turns - playback.turn) / playback.speed > PROJECTED_S) playback.changeSpeed(1);
    if (reel.damage || (!match.live && playback.turn === match.turns))
      parent.postMessage("ended", location.origin);
  });
}

start().catch((error) => {
  complain(`This match cannot be shown: ${error.message}`);
  parent.postMessage("ended", "/");
});
