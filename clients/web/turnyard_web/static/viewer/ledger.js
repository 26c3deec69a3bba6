/**
 * A game's own figures: those of the position, and those that add up over the turns so far.
 *
 * @import { Viewer } from "./viewer.js"
 */

import { byId, figure, h, patch, shortFigure } from "./dom.js";
import { glyph } from "./seats.js";

/** @param {Viewer} viewer */
export function bindLedger(viewer) {
  const panel = byId("ledger");
  const { names } = viewer.match;
  viewer.panels.push(({ frame, history }) => {
    /** @type {Record<string, number[]>} */
    const totals = {};
    for (const { ledger = {} } of history() ?? []) {
      for (const [label, amounts] of Object.entries(ledger)) {
        totals[label] = amounts.map((amount, seat) => amount + (totals[label]?.[seat] ?? 0));
      }
    }
    const lines = Object.entries({ ...viewer.drawing?.accounts?.(frame), ...totals }).map(
      ([label, amounts]) => {
        const cells = Array.isArray(amounts)
          ? amounts.map((amount) => h("td", { title: amount }, shortFigure(amount)))
          : [h("td", { colspan: names.length }, figure(amounts))];
        return h("tr", {}, h("th", {}, label), ...cells);
      },
    );
    const head = h(
      "tr",
      {},
      h("th", {}, h("h3", {}, "Accounts")),
      ...names.map((name, seat) => h("th", { title: name }, glyph(seat))),
    );
    panel.hidden = !lines.length;
    patch(panel, h("table", {}, head, ...lines));
  });
}
