/**
 * The moments that are marked on the timeline.
 *
 * @import { Moment } from "./types.js"
 * @import { Viewer } from "./viewer.js"
 */

/** @type {Record<string, string>} */
export const KIND_LABELS = {
  raze: "Razes",
  capture: "Captures",
  collision: "Collisions",
  build: "Builds",
  elimination: "Eliminations",
  miss: "Misses",
  refusal: "Refusals",
};

/**
 * In order of turn. While a seat is followed, only its own.
 * @param {Viewer} viewer
 * @returns {(Moment & { turn: number })[]}
 */
export function markers({ reel, mutedKinds, seat }) {
  return reel.rows.flatMap(({ turn, moments }) =>
    moments
      .filter((moment) => !mutedKinds.has(moment.kind) && (seat === null || moment.seat === seat))
      // A refused order is shown with the position in which it was given.
      .map((moment) => ({ ...moment, turn: moment.kind === "refusal" ? turn - 1 : turn })),
  );
}

/**
 * @param {Viewer} viewer
 * @param {1 | -1} direction
 */
export function jumpToMarker(viewer, direction) {
  const [found] = markers(viewer)
    .filter(({ turn }) => (turn - viewer.playback.turn) * direction > 0)
    .sort((one, other) => (one.turn - other.turn) * direction);
  if (!found) return;
  viewer.pauseAt(found.turn);
  if (found.at) viewer.stage?.reveal({ x: found.at[0], y: found.at[1] });
}
