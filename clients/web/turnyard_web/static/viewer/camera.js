/**
 * Which part of the board is in view. Lengths on the screen are in the device's pixels.
 *
 * @import { Drawing } from "./types.js"
 */

import { clamp, wrap } from "./maths.js";

const SQUARES_IN_VIEW_MIN = 6;

export class Camera {
  zoom = 1;
  viewWidth = 1;
  viewHeight = 1;

  /** @param {Pick<Drawing, "width" | "height" | "wraps">} world */
  constructor(world) {
    this.world = world;
    this.x = world.width / 2;
    this.y = world.height / 2;
  }

  /** Pixels for each square. */
  get scale() {
    return this.zoom * Math.min(this.viewWidth / this.world.width, this.viewHeight / this.world.height);
  }

  /** What the board covers. A torus is shown once round, so that no unit is seen twice. */
  get window() {
    const { world, scale, viewWidth, viewHeight } = this;
    const width = world.wraps ? Math.min(viewWidth, Math.round(world.width * scale)) : viewWidth;
    const height = world.wraps ? Math.min(viewHeight, Math.round(world.height * scale)) : viewHeight;
    return { left: (viewWidth - width) >> 1, top: (viewHeight - height) >> 1, width, height };
  }

  /** Where the board's top left corner is. */
  get origin() {
    const { left, top, width, height } = this.window;
    return [left + width / 2 - this.x * this.scale, top + height / 2 - this.y * this.scale];
  }

  /** @type {(x: number, y: number) => [number, number] | null} */
  toWorld = (x, y) => {
    const { left, top, width, height } = this.window;
    const [originX, originY] = this.origin;
    const { world } = this;
    if (x < left || y < top || x >= left + width || y >= top + height) return null;
    const [across, down] = [(x - originX) / this.scale, (y - originY) / this.scale];
    return world.wraps ? [wrap(across, world.width), wrap(down, world.height)] : [across, down];
  };

  /** @type {(x: number, y: number) => void} */
  centreOn = (x, y) => {
    const { width, height, wraps } = this.world;
    [this.x, this.y] = wraps ? [wrap(x, width), wrap(y, height)] : [clamp(x, 0, width), clamp(y, 0, height)];
  };

  /** @type {(right: number, down: number) => void} */
  drag = (right, down) => this.centreOn(this.x - right / this.scale, this.y - down / this.scale);

  /** @type {(factor: number, x?: number, y?: number) => void} */
  zoomBy = (factor, x = this.viewWidth / 2, y = this.viewHeight / 2) => {
    const [right, down] = [x - this.viewWidth / 2, y - this.viewHeight / 2];
    this.drag(-right, -down);
    const closest = Math.max(this.world.width, this.world.height) / SQUARES_IN_VIEW_MIN;
    this.zoom = clamp(this.zoom * factor, 1, closest);
    this.drag(right, down);
  };

  fit() {
    this.zoom = 1;
    this.centreOn(this.world.width / 2, this.world.height / 2);
  }
}
