"""Seats one round of a Swiss. Teams are numbers, and there is no chance in it, so anyone can repeat it.

A change to its choices makes the pairings of earlier bundles look forged.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, count, islice, product
from typing import TypeAlias

from turnyard_server.contest.schedule import Group, Round

REACH = 120
"""How many places up or down the standings a team looks for opponents that it has not met."""
SEARCHED_TEAMS_MAX, SEARCH_STEPS_MAX = 64, 50_000

Meetings: TypeAlias = Sequence[Counter[int]]
"""For each team, how often it has sat with each other one."""


def choose_byes(order: Sequence[int], seats: int, byes_so_far: Sequence[int]) -> Group:
    """Return the teams left over: the lowest of those that have sat out least."""
    lowest_first = order[::-1]
    return tuple(sorted(lowest_first, key=byes_so_far.__getitem__)[: len(order) % seats])


def first_tables(seeds: Sequence[int], seats: int) -> Round:
    """Give each table one team from each slice of the seeds, so the favourites do not meet at once."""
    tables = len(seeds) // seats
    return tuple(tuple(seeds[first::tables]) for first in range(tables))


def later_tables(order: Sequence[int], seats: int, met: Meetings) -> Round:
    """Seat neighbours in the standings together, unless they have met."""
    tables = _from_the_top(order, seats, met)
    for number in range(len(tables)):
        while _repeats(tables[number], met) and _swap_away(tables, number, met):
            pass
    steps = count()
    for number in range(len(tables)):
        if _repeats(tables[number], met):
            _reseat_around(tables, number, met, steps)
    return tuple(map(tuple, tables))


def _from_the_top(order: Sequence[int], seats: int, met: Meetings) -> list[list[int]]:
    waiting, tables = list(reversed(order)), []
    while waiting:
        table = [waiting.pop()]
        while len(table) < seats:
            near = range(len(waiting) - 1, -1, -1)[:REACH]
            new = next((place for place in near if met[waiting[place]].keys().isdisjoint(table)), None)
            if new is None:
                new = min(near, key=lambda place: _meetings(waiting[place], table, met))
            table.append(waiting.pop(new))
        tables.append(table)
    return tables


def _swap_away(tables: list[list[int]], number: int, met: Meetings) -> bool:
    """Exchange a team with the nearest table at which that lessens the repeats, if there is one."""
    own = tables[number]
    near = (
        tables[other]
        for distance in range(1, len(tables))
        for other in (number - distance, number + distance)
        if 0 <= other < len(tables)
    )
    repeating = [seat for seat, team in enumerate(own) if _meetings(team, own, met)]
    for other, here, there in product(islice(near, 2 * REACH // len(own)), repeating[::-1], range(len(own))):
        leaving, coming = own[here], other[there]
        before = _meetings(leaving, own, met) + _meetings(coming, other, met)
        after = _meetings(leaving, other, met) + _meetings(coming, own, met) - 2 * met[leaving][coming]
        if after < before:
            own[here], other[there] = coming, leaving
            return True
    return False


def _reseat_around(tables: list[list[int]], number: int, met: Meetings, steps: Iterator[int]) -> None:
    """Search more and more of the nearest tables for a seating without repeats, while the steps last."""
    seats = len(tables[number])
    for size in range(3, min(len(tables), SEARCHED_TEAMS_MAX // seats) + 1):
        first = max(0, min(number - size // 2, len(tables) - size))
        teams = [team for table in tables[first : first + size] for team in table]
        if found := _without_repeats(teams, [], seats, met, steps):
            tables[first : first + size] = found
            return


def _without_repeats(
    waiting: list[int], table: list[int], seats: int, met: Meetings, steps: Iterator[int]
) -> list[list[int]] | None:
    """Search for a seating in which nobody has met. `table` is the one that is being filled."""
    if len(table) == seats:
        rest = _without_repeats(waiting, [], seats, met, steps) if waiting else []
        return None if rest is None else [table, *rest]
    for team in waiting if table else waiting[:1]:
        if next(steps) > SEARCH_STEPS_MAX:
            return None
        if not _meetings(team, table, met):
            others = [other for other in waiting if other != team]
            if found := _without_repeats(others, [*table, team], seats, met, steps):
                return found
    return None


def _meetings(team: int, others: Iterable[int], met: Meetings) -> int:
    return sum(met[team].get(other, 0) for other in others)


def _repeats(table: Sequence[int], met: Meetings) -> bool:
    return any(second in met[first] for first, second in combinations(table, 2))
