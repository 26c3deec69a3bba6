"""Who meets whom in each round of a tournament. A table plays once for each of its seats."""

from random import Random
from typing import TypeAlias

import numpy as np

from turnyard_rules.errors import BadInput

MATCHES_MAX = 100_000
ATTEMPTS = 20  # At seating a round; the one with the fewest repeated meetings is kept.

Group: TypeAlias = tuple[int, ...]
Round: TypeAlias = tuple[Group, ...]


def tables_in_round(teams: int, seats: int) -> int:
    return teams * (teams - 1) // 2 if seats == 2 else -(-teams // seats)


def check_size(matches: int) -> None:
    if matches > MATCHES_MAX:
        raise BadInput(f"that makes {matches:,} matches, over {MATCHES_MAX:,}; take fewer teams or rounds")


def draw_schedule(teams: int, seats: int, rounds: int, random: Random) -> tuple[Round, ...]:
    check_size(tables_in_round(teams, seats) * seats * rounds)
    if seats == 2:
        return (_round_robin(teams),) * rounds
    met = np.zeros((teams, teams), dtype=np.int64)  # Its diagonal counts each team's tables.
    drawn = []
    for _ in range(rounds):
        attempts = [_balanced_round(met, seats, random) for _ in range(ATTEMPTS if teams < 100 else 1)]
        tables, met = min(attempts, key=lambda attempt: int(np.square(attempt[1]).sum()))
        drawn.append(tables)
    return tuple(drawn)


def _round_robin(teams: int) -> Round:
    """List all pairs by the circle method, so that neighbours in the list can play at the same time."""
    circle = teams + teams % 2 - 1
    pairs = (
        ((day + step) % circle, (day - step) % circle if step else circle)
        for day in range(circle)
        for step in range((circle + 1) // 2)
    )
    return tuple(pair for pair in pairs if max(pair) < teams)


def _balanced_round(before: np.ndarray, seats: int, random: Random) -> tuple[Round, np.ndarray]:
    """Seat every team once. Those with the fewest tables so far fill the last one."""
    met, everyone = before.copy(), random.sample(range(len(before)), len(before))
    unseated, tables = list(everyone), []
    while unseated:
        table = [unseated.pop()]
        while len(table) < seats:
            meetings = met[table].sum(axis=0).tolist()
            if unseated:
                unseated.remove(team := min(unseated, key=meetings.__getitem__))
            else:
                team = min((t for t in everyone if t not in table), key=lambda t: (met[t, t], meetings[t]))
            table.append(team)
        met[np.ix_(table, table)] += 1
        tables.append(tuple(table))
    return tuple(tables), met
