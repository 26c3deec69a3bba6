// @ts-check
// Each planet sends just enough ships to take the nearest planet that it can afford.

import { join } from "./turnyard.js";

/** @typedef {import("./protocol.js").Order} Order */
/** @typedef {import("./protocol.js").View} View */

const NEUTRAL = 0;

const match = await join("planetwars");
const { you, trips, planets: sites } = match.briefing;

/** @param {View} view */
function play(view) {
  const planets = view.planets.map(([owner, ships], id) => ({ id, owner, ships, growth: sites[id].growth }));
  const myFleets = view.fleets.filter(([owner]) => owner === you);
  const targeted = new Set(myFleets.map(([, , , destination]) => destination));

  /** @type {Order[]} */
  const orders = [];
  for (const source of planets.filter((planet) => planet.owner === you)) {
    let best = null;
    for (const { id, owner, ships, growth } of planets) {
      if (owner === you || targeted.has(id)) continue;
      const trip = trips[source.id][id];
      const price = ships + (owner === NEUTRAL ? 0 : growth * trip) + 1;
      // Sending more ships than a planet has would put us out of the match.
      if (price <= source.ships && (!best || trip < best.trip)) best = { id, trip, price };
    }
    if (best) {
      targeted.add(best.id);
      orders.push([source.id, best.id, best.price]);
      match.note({ text: `attacked from ${source.id}`, unit: best.id });
    }
  }
  return orders;
}

for await (const turn of match.turns()) match.answer(play(turn.view));
