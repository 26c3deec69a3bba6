/**
 * A pixel for each square, which paints a whole grid in one call.
 *
 * @import { Rgb } from "./theme.js"
 */

export class Raster {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.image = new ImageData(width, height);
    /** @type {unknown[]} */
    this.causes = [];
  }

  /**
   * Colours every square, unless the causes are those of the last call.
   * @param {unknown[]} causes
   * @param {(x: number, y: number) => Rgb} colourOf With an alpha from 0 to 255 as an optional fourth part.
   */
  paint(causes, colourOf) {
    if (causes.every((cause, place) => cause === this.causes[place])) return this;
    const { width, height, data } = this.image;
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const colour = colourOf(x, y);
        for (let part = 0; part < 4; part++) data[at++] = colour[part] ?? 255;
      }
    }
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    this.causes = causes;
    return this;
  }
}
