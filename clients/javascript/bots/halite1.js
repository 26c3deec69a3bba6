// @ts-check
// Border pieces take their weakest neighbour once they can. Inner pieces grow, then move north or west.

import { join } from "./turnyard.js";

/** @typedef {import("./protocol.js").Order} Order */
/** @typedef {import("./protocol.js").View} View */

const [STILL, NORTH, EAST, SOUTH, WEST] = [0, 1, 2, 3, 4];
const DX = [0, 0, 1, 0, -1];
const DY = [0, -1, 0, 1, 0];
const STRENGTH_MAX = 255;
const TURNS_OF_GROWTH = 5;

const match = await join("halite1");
const { tag, width, height, production } = match.briefing;

/** @param {View} view */
function play(view) {
  /** @type {Order[]} */
  const orders = [];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (view.owner[y][x] === tag) orders.push([x, y, choose(view, x, y)]);
    }
  }
  return orders;
}

/** @param {View} view @param {number} x @param {number} y */
function choose({ owner, strength }, x, y) {
  let weakest = null;
  for (const direction of [NORTH, EAST, SOUTH, WEST]) {
    const [toX, toY] = [(x + DX[direction] + width) % width, (y + DY[direction] + height) % height];
    const defence = strength[toY][toX];
    if (owner[toY][toX] !== tag && (!weakest || defence < weakest.defence)) weakest = { direction, defence };
  }
  const own = strength[y][x];
  if (weakest) return own > weakest.defence || own === STRENGTH_MAX ? weakest.direction : STILL;
  if (own <= TURNS_OF_GROWTH * production[y][x]) return STILL;
  return (x + y) % 2 === 0 ? NORTH : WEST;
}

for await (const turn of match.turns()) match.answer(play(turn.view));
