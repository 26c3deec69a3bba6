"""The order, and what makes one illegal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnyard_protocol.messages import Rejection
from turnyard_rules.planetwars.state import State
from turnyard_rules.turns import Orders


class Launch(NamedTuple):
    """Send ships from a planet of yours to any planet. One illegal order puts you out of the match."""

    source: int
    destination: int
    ships: int


def first_illegal(state: State, player: int, orders: Orders) -> Rejection | None:
    """Judge a player's orders in sequence. Those after an illegal one are never looked at."""
    if not len(orders):
        return None
    sources, destinations, ships = orders.T
    illegal = (
        (np.minimum(np.minimum(sources, destinations), ships) < 0)
        | (np.maximum(sources, destinations) >= len(state.owners))
        | (state.owners.take(sources, mode="clip") != player)
    )
    index = int(illegal.argmax())
    sound = index if illegal[index] else len(orders)
    if overdraft := _first_overdraft(state, sources[:sound], ships[:sound]):
        return overdraft
    if sound == len(orders):
        return None
    return Rejection(index=sound, reason=_flaw(state, player, Launch(*orders[sound].tolist())))


def _first_overdraft(state: State, sources: NDArray[np.int64], ships: NDArray[np.int64]) -> Rejection | None:
    overdrawn = np.bincount(sources, ships, len(state.ships)) > state.ships
    if not np.count_nonzero(overdrawn):
        return None
    stocks = state.ships.tolist()
    for index, (source, wanted) in enumerate(zip(sources.tolist(), ships.tolist(), strict=True)):
        if wanted > stocks[source]:
            reason = f"Planet {source} has only {stocks[source]} ships left this turn, not {wanted}"
            return Rejection(index=index, reason=reason)
        stocks[source] -= wanted
    raise AssertionError("a sum was too large, but none of its parts")


def _flaw(state: State, player: int, order: Launch) -> str:
    for planet in (order.source, order.destination):
        if not 0 <= planet < len(state.owners):
            return f"There is no planet {planet}; they are numbered from 0 to {len(state.owners) - 1}"
    if state.owners[order.source] != player:
        return f"Planet {order.source} is not yours"
    return f"The number of ships cannot be negative, as {order.ships} is"
