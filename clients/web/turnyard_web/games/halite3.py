"""Halite III in the viewer, with an account of where each seat's halite came from and went."""

from typing import Any

import numpy as np

from turnyard_rules.halite3.chance import Chance
from turnyard_rules.halite3.state import State
from turnyard_rules.halite3.turn import Turn
from turnyard_rules.turns import PlayedTurn
from turnyard_web import STATIC
from turnyard_web.drawing import Drawing


def _accounts(played: PlayedTurn[State, Chance]) -> dict[str, Any]:
    before, after = played.before, played.step.state
    if after.turn == 0:
        return {}
    turn, seats = Turn(before, played.plays, played.step.chance), range(before.arena.seats)

    def total(owners: Any, amounts: Any) -> Any:
        return np.bincount(owners, amounts, len(seats)).astype(np.int64)

    def carried(ships: list[Any]) -> Any:
        return np.array([sum(ship.cargo for ship in ships if ship.owner == seat) for seat in seats])

    harvest, wrecks = turn.harvest, turn.all_wrecks
    sunk = [ship for wreck in wrecks for ship in wreck]
    own_goals = [ship for wreck in wrecks if len({ship.owner for ship in wreck}) == 1 for ship in wreck]
    # A ship that left its cell paid from its cargo, at the rate that it had before the move.
    fleet, settings = before.fleet, before.arena.settings
    reached = {ship.id: ship.cell for ship in sunk}
    reached |= zip(after.fleet.ids.tolist(), after.fleet.cells.tolist(), strict=True)
    moved = np.array([reached.get(ship, cell) != cell for ship, cell in before.ships[[0, 2]].T.tolist()])
    ratios = np.where(before.inspired, settings.inspired_move_cost_ratio, settings.move_cost_ratio)
    buyers = turn.docket.seats[turn.docket.spawns & turn.obeyed].tolist()
    ledger = {
        "mined": total(harvest.owners, harvest.taken),
        "inspiration bonus": total(harvest.owners, harvest.gained - harvest.taken),
        "burned": total(fleet.owners, before.halite[fleet.cells] // ratios * moved),
        "lost in wrecks": carried(sunk),
        "spent": [
            settings.dropoff_cost * sum(ship.owner == seat for ship in turn.built)
            + settings.new_entity_energy_cost * buyers.count(seat)
            for seat in seats
        ],
        "ships wrecked": [sum(ship.owner == seat for ship in sunk) for seat in seats],
        "by own ships": [sum(ship.owner == seat for ship in own_goals) for seat in seats],
    }
    return {"ledger": ledger, "gone": np.setdiff1d(fleet.ids, after.fleet.ids, assume_unique=True)}


DRAWING = Drawing(STATIC / "games" / "halite3.js", timeline_extras=_accounts)
