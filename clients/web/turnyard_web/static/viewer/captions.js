/** Messages over the board. */

import { byId } from "./dom.js";

const NOTICE_MS = 4000;
let timer = 0;

/** @param {string} text Shown for a few seconds. */
export function notify(text) {
  Object.assign(byId("caption"), { textContent: text, hidden: false });
  clearTimeout(timer);
  timer = setTimeout(() => {
    byId("caption").hidden = true;
  }, NOTICE_MS);
}

/** @param {string} text Shown until it is replaced by an empty one. */
export function complain(text) {
  const problem = byId("problem");
  if (problem.textContent !== text) Object.assign(problem, { textContent: text, hidden: !text });
}
