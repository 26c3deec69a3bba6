/**
 * What goes in and out as a file: f-logs, and a turn as JSON.
 *
 * @import { Viewer } from "./viewer.js"
 */

import { notify } from "./captions.js";
import { byId, figure, h, inputById } from "./dom.js";
import { readFlog } from "./flog.js";
import { factList } from "./inspector.js";

const FLOG_BYTES_MAX = 256 * 2 ** 20;

/** @param {Viewer} viewer */
export function bindFiles(viewer) {
  const { match } = viewer;
  const chooser = inputById("flog");
  const fromOne = inputById("flog-from-one");
  const facts = Object.entries({ ...match.settings, ...(match.timed && match.time_control) }).filter(
    ([, value]) => value !== null,
  );
  byId("settings").append(
    ...factList(
      facts.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
    ),
  );
  viewer.panels.push(() => document.getElementById("log")?.toggleAttribute("hidden", match.live));

  chooser.onchange = async () => {
    chooser.closest("dialog")?.close();
    await openFlogs(viewer, [...(chooser.files ?? [])]);
    chooser.value = "";
  };
  fromOne.onchange = () => {
    viewer.flogsFromOne = fromOne.checked;
    viewer.changed();
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    openFlogs(viewer, [...(event.dataTransfer?.files ?? [])]);
  });
  const given = Array.from({ length: match.flogs }, async (_, number) =>
    (await fetch(`/api/flogs/${number}`)).blob(),
  );
  Promise.all(given).then((files) => openFlogs(viewer, files));
}

/** @param {Viewer} viewer */
export function saveFrame(viewer) {
  const scene = viewer.scene();
  if (!scene) return;
  const href = URL.createObjectURL(new Blob([JSON.stringify(scene.frame)], { type: "application/json" }));
  h("a", { href, download: `${viewer.match.match}.turn${scene.frame.turn}.json` }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {Viewer} viewer
 * @param {Blob[]} files
 */
async function openFlogs(viewer, files) {
  if (!files.length) return;
  if (files.some(({ size }) => size > FLOG_BYTES_MAX)) return notify("An f-log may have at most 256 MiB.");
  const flogs = await Promise.all(files.map(async (file) => readFlog(await file.arrayBuffer())));
  if (flogs.some(({ count }) => !count)) {
    return notify('That is no f-log: it holds no note such as {"t": 7, "x": 3, "y": 12, "msg": "home"}.');
  }
  viewer.flogs = flogs.map(({ notes }) => notes);
  viewer.layers.add("notes");
  viewer.changed();
  const told = flogs.map(
    ({ count, skipped }) => `${figure(count)} notes${skipped ? `, ${skipped} unreadable` : ""}`,
  );
  notify(`F-log opened: ${told.join("; ")}.`);
}
