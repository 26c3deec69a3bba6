/**
 * The view of a game that has no drawing module: the position and the orders, as data.
 *
 * @import { Viewer } from "./viewer.js"
 */

import { byId } from "./dom.js";

/** @param {Viewer} viewer */
export function bindPlainData({ panels, match }) {
  byId("board").hidden = true;
  byId("data").hidden = false;
  panels.push(({ frame, next }) => {
    const orders = next?.orders.map((rows, seat) => [
      `orders of seat ${seat} (${match.order_columns.join(", ")})`,
      rows,
    ]);
    const fields = [...Object.entries(frame.board), ...(orders ?? [])];
    byId("data").textContent = fields.map(([name, value]) => `${name}: ${laidOut(value)}`).join("\n\n");
  });
}

/** @param {unknown} value */
function laidOut(value) {
  const isTable = Array.isArray(value) && value.some((row) => typeof row === "object");
  return isTable ? value.map((row) => `\n  ${JSON.stringify(row)}`).join("") : JSON.stringify(value);
}
