/**
 * Keeps the turn, the seat and the selection in the address, so that a moment can be shared.
 *
 * @import { Target } from "./types.js"
 * @import { Viewer } from "./viewer.js"
 */

const WRITE_EVERY_MS = 400; // Browsers refuse a page that rewrites its address much more often.

/**
 * Reads "3,12" as a square and "7" as a unit.
 * @param {string} text
 * @returns {Target | null}
 */
export function parseTarget(text) {
  const [, first, second] = text.match(/^\D*?(\d{1,9})(?:[,\s]+(\d{1,9}))?\D*$/) ?? [];
  if (!first) return null;
  return second ? { x: Number(first), y: Number(second) } : { unit: Number(first) };
}

/** @param {Viewer} viewer */
export function bindAddress(viewer) {
  /** @param {string} address */
  const read = (address) => {
    const fields = new URLSearchParams(new URL(address).hash.slice(1));
    const [turn, seat] = ["turn", "seat"].map((name) => Number.parseInt(fields.get(name) ?? "", 10));
    viewer.seat = seat in viewer.match.names ? seat : null;
    if (turn >= 0) viewer.pauseAt(turn);
    viewer.select(parseTarget(fields.get("at") ?? ""));
  };
  const write = () => {
    due = false;
    const { playback, seat, selection } = viewer;
    // Without a turn the page opens playing, which is what a reload of a live match should do.
    const turn = playback.playing && viewer.match.live ? null : playback.turn;
    const at = selection && (selection.unit ?? `${selection.x},${selection.y}`);
    const fields = Object.entries({ turn, seat, at }).filter(([, value]) => value !== null);
    const hash = fields.map((field) => field.join("=")).join("&");
    if (hash !== location.hash.slice(1)) history.replaceState(null, "", `#${hash}`);
  };
  let due = false;
  read(location.href);
  // By the time of the event, a write that was due may have replaced the new address.
  addEventListener("hashchange", ({ newURL }) => read(newURL));
  viewer.panels.push(() => {
    if (!due) setTimeout(write, WRITE_EVERY_MS);
    due = true;
  });
}
