// @ts-check
// Each ant steps towards food or an enemy hill, and prefers ground that few have trodden.

import { join } from "./turnyard.js";

/** @typedef {import("./protocol.js").Order} Order */
/** @typedef {import("./protocol.js").View} View */

const ME = 0;
const FAR = 12; // A goal more steps away than this attracts no ant.
// By direction: north, east, south, west.
const DOWN = [-1, 0, 1, 0];
const RIGHT = [0, 1, 0, -1];

const match = await join("ants");
const { rows, cols } = match.briefing;
const water = new Set(); // Each square of it is told only once.
const visits = new Int32Array(rows * cols);

/** @param {View} view */
function play(view) {
  for (const [row, col] of view.water) water.add(square(row, col));
  const myAnts = view.ants.filter(([, , owner]) => owner === ME);
  const goals = [...view.food, ...view.hills.filter(([, , owner]) => owner !== ME)];
  // Food is in the way, and two ants on one square would both die.
  const taken = new Set([...view.food, ...myAnts].map(([row, col]) => square(row, col)));

  /** @type {Order[]} */
  const orders = [];
  for (const [row, col] of myAnts) {
    visits[square(row, col)] += 1;
    let best = null;
    for (let direction = 0; direction < 4; direction++) {
      const [toRow, toCol] = [row + DOWN[direction], col + RIGHT[direction]];
      const target = square(toRow, toCol);
      if (water.has(target) || taken.has(target)) continue;
      const distances = goals.map((goal) => gap(toRow, goal[0], rows) + gap(toCol, goal[1], cols));
      const cost = visits[target] + Math.min(FAR, ...distances);
      if (!best || cost < best.cost) best = { direction, target, cost };
    }
    if (best) {
      taken.add(best.target);
      orders.push([row, col, best.direction]);
    }
  }
  return orders;
}

/**
 * Numbers a square. The map's edges wrap.
 * @param {number} row @param {number} col
 */
function square(row, col) {
  return ((row + rows) % rows) * cols + ((col + cols) % cols);
}

/**
 * The distance along one axis, the short way round.
 * @param {number} a @param {number} b @param {number} side
 */
function gap(a, b, side) {
  return Math.min(Math.abs(a - b), side - Math.abs(a - b));
}

for await (const turn of match.turns()) match.answer(play(turn.view));
