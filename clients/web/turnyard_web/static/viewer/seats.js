/** Each seat has a shape as well as a colour, so that nobody depends on the colour alone. */

import { h } from "./dom.js";

/** @type {(corners: number, outer: number, inner?: number, turn?: number) => string} */
const polygon = (corners, outer, inner = outer, turn = 0) => {
  const points = Array.from({ length: corners }, (_, corner) => {
    const angle = (2 * Math.PI * (corner + turn)) / corners;
    const reach = corner % 2 ? inner : outer;
    return `${(reach * Math.sin(angle)).toFixed(3)} ${(-reach * Math.cos(angle)).toFixed(3)}`;
  });
  return `M${points.join("L")}z`;
};

/** Of about equal area, around the origin with a radius near 1. */
const OUTLINES = [
  "M-1 0A1 1 0 1 0 1 0A1 1 0 1 0-1 0z",
  "M-.6-.88H.6Q.88-.88.88-.6V.6Q.88.88.6.88H-.6Q-.88.88-.88.6V-.6Q-.88-.88-.6-.88z",
  polygon(4, 1.18),
  "M0-1.12L1.14.92H-1.14z",
  polygon(10, 1.28, 0.66),
  "M0 1.12L1.14-.92H-1.14z",
  "M-.44-1.04H.44V-.44H1.04V.44H.44V1.04H-.44V.44H-1.04V-.44H-.44z",
  polygon(6, 1.08),
  "M-.95-.92H.95L.4 0L.95.92H-.95L-.4 0z",
  "M-1.1.8V.2A1.1 1.1 0 0 1 1.1.2V.8z",
];

export const SHAPES = OUTLINES.map((outline) => new Path2D(outline));

/** @param {number} seat */
export function glyph(seat) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("class", `glyph seat-${seat}`);
  svg.setAttribute("viewBox", "-1.3 -1.3 2.6 2.6");
  path.setAttribute("d", OUTLINES[seat]);
  svg.append(path);
  return svg;
}

/** @type {(seat: number, names: string[]) => HTMLElement} */
export const seatLabel = (seat, names) => h("span", { class: "who" }, glyph(seat), h("bdi", {}, names[seat]));
