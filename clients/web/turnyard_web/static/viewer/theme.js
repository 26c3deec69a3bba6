/** The stylesheet's colours, for painting on a canvas. */

import { h } from "./dom.js";
import { lerp } from "./maths.js";
import { SHAPES } from "./seats.js";

/** @typedef {number[]} Rgb */

/** @type {(colour: Rgb, alpha?: number) => string} */
export const css = ([red, green, blue], alpha = 1) => `rgb(${red} ${green} ${blue} / ${alpha})`;

/** @type {(from: Rgb, to: Rgb, share: number) => Rgb} */
export const mix = (from, to, share) => from.map((part, place) => Math.round(lerp(part, to[place], share)));

/** @typedef {ReturnType<typeof readTheme>} Theme */

export function readTheme() {
  const probe = document.body.appendChild(h("span"));
  /** @type {(className: string, variable?: string) => Rgb} */
  const read = (className, variable) => {
    probe.className = className;
    probe.style.color = variable ? `var(--${variable})` : "";
    return (getComputedStyle(probe).color.match(/[\d.]+/g) ?? []).map(Number);
  };
  const theme = {
    dark: document.documentElement.dataset.theme === "dark",
    font: getComputedStyle(probe).fontFamily,
    seats: SHAPES.map((_, seat) => read(`seat-${seat}`)),
    panel: read("", "panel"),
    text: read("", "text"),
    muted: read("", "muted"),
    bad: read("", "bad"),
  };
  probe.remove();
  return theme;
}
