"""The shape of a knockout, which follows from the number of teams and seats alone.

The teams of a round hold its slots, numbered from 0. In the first round those are their seeds. The teams that
go through from a table take over its best slots, in the order in which they finished.
"""

from typing import NamedTuple

from turnyard_server.contest.schedule import Group, Round


class Stage(NamedTuple):
    """One round of a knockout."""

    byes: int
    """The slots below this number go through without playing."""
    tables: Round
    survivors: int
    """The slots below this number are those of the next round."""

    def going_through(self, table: Group) -> int:
        return sum(slot < self.survivors for slot in table)


def stages_of(teams: int, seats: int) -> list[Stage]:
    """Byes come first, until the field fills its tables in every round up to the final."""
    through = max(part for part in range(1, seats // 2 + 1) if seats % part == 0)
    stages = []
    while teams > seats:
        full_field = seats
        while full_field * seats // through < teams:
            full_field = full_field * seats // through
        tables = min(-(-(teams - full_field) // (seats - through)), teams // seats)
        byes, survivors = teams - tables * seats, max(full_field, teams - tables * (seats - through))
        stages.append(Stage(byes, _snake(byes, tables, seats), survivors))
        teams = survivors
    return [*stages, Stage(0, _snake(0, 1, seats), 1)]


def drawing_order(stages: list[Stage]) -> list[list[Group]]:
    """List each round's tables, and its byes as tables of one, so that no lines cross on the way on."""
    slots, rounds = [0], []
    for stage in reversed(stages):
        table_of = {slot: table for table in stage.tables for slot in table}
        rounds.append(list(dict.fromkeys(table_of.get(slot, (slot,)) for slot in slots)))
        slots = [slot for table in rounds[-1] for slot in table]
    return rounds[::-1]


def _snake(first: int, tables: int, seats: int) -> Round:
    """Deal the slots to the tables back and forth, so that the best meets the worst."""
    return tuple(
        tuple(first + row * tables + (tables - 1 - table if row % 2 else table) for row in range(seats))
        for table in range(tables)
    )
