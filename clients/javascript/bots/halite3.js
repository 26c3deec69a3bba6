// @ts-check
// Ships mine the best cell nearby and carry their load home. The first half of the match buys more.

import { join } from "./turnyard.js";

/** @typedef {import("./protocol.js").Order} Order */
/** @typedef {import("./protocol.js").View} View */

const [NORTH, SOUTH, EAST, WEST, SPAWN] = [1, 2, 3, 4, 6];
const DX = [0, 0, 0, 1, -1];
const DY = [0, -1, 1, 0, 0];
const LOAD = 700; // A ship with this much goes home.
const WORTH_MINING = 60;
const SIGHT = 5;
const SHIPS_MAX = 10;

const match = await join("halite3");
const { seat, width, height, settings, shipyards, turn_limit: turnLimit } = match.briefing;
const halite = match.briefing.halite.flat();
const home = cellAt(...shipyards[seat]);
const homing = new Set();

/** @param {View} view */
function play(view) {
  for (const [x, y, amount] of view.cells) halite[cellAt(x, y)] = amount; // Only changes are told.
  const myShips = view.ships.filter(([, owner]) => owner === seat);
  const taken = new Set(view.ships.map(([, , x, y]) => cellAt(x, y))); // Ships that meet on a cell sink.

  /** @type {Order[]} */
  const orders = [];
  for (const [id, , x, y, cargo, inspired] of myShips) {
    const here = cellAt(x, y);
    const goal = goalOf(id, x, y, cargo);
    const ratio = inspired ? settings.inspired_move_cost_ratio : settings.move_cost_ratio;
    if (goal === here || cargo < Math.floor(halite[here] / ratio)) continue; // A ship without an order mines.
    const [best] = [NORTH, SOUTH, EAST, WEST]
      .map((action) => ({ action, cell: cellAt(x + DX[action], y + DY[action]) }))
      .filter(({ cell }) => !taken.has(cell))
      .sort((a, b) => distance(a.cell, goal) - distance(b.cell, goal));
    if (best) {
      taken.add(best.cell);
      orders.push([best.action, id]);
    }
  }
  const wanted = myShips.length < SHIPS_MAX && 2 * view.turn < turnLimit;
  if (wanted && view.banks[seat] >= settings.new_entity_energy_cost && !taken.has(home))
    orders.push([SPAWN, 0]);
  return orders;
}

/** @param {number} id @param {number} x @param {number} y @param {number} cargo */
function goalOf(id, x, y, cargo) {
  const here = cellAt(x, y);
  if (here === home) homing.delete(id);
  else if (cargo >= LOAD) homing.add(id);
  if (homing.has(id)) return home;
  if (halite[here] >= WORTH_MINING) return here;
  let best = { cell: here, worth: -1 };
  for (let dy = -SIGHT; dy <= SIGHT; dy++) {
    for (let dx = -SIGHT; dx <= SIGHT; dx++) {
      const cell = cellAt(x + dx, y + dy);
      const worth = Math.floor(halite[cell] / (distance(here, cell) + 1));
      if (worth > best.worth) best = { cell, worth };
    }
  }
  return best.cell;
}

/**
 * Numbers a cell. The map's edges wrap.
 * @param {number} x @param {number} y
 */
function cellAt(x, y) {
  return (((y % height) + height) % height) * width + (((x % width) + width) % width);
}

/** @param {number} a @param {number} b */
function distance(a, b) {
  const across = Math.abs((a % width) - (b % width));
  const down = Math.abs(Math.floor(a / width) - Math.floor(b / width));
  return Math.min(across, width - across) + Math.min(down, height - down);
}

for await (const turn of match.turns()) match.answer(play(turn.view));
