"""A seeded knockout: who sits where in its bracket, and who goes through."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from turnyard_server.contest.bracket import Stage, drawing_order, stages_of
from turnyard_server.contest.decisions import Pairing
from turnyard_server.contest.paired import PairedProgress, TableResult
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.schedule import Group
from turnyard_server.contest.standings import Placing, ranked

USUAL_MAPS = 3
DECIDERS_MAX = 3


class Entry(NamedTuple):
    """One line of a tie. Without a team, it is still undecided who comes here."""

    team: str | None = None
    seed: int | None = None
    points: float | None = None
    """None before the tie's first result, and in a bye."""
    decider_points: tuple[float, ...] = ()
    place: int | None = None
    """From 1, once the tie is decided."""
    through: bool = False
    """Whether it went through, or won the final or the third place."""
    source: int | None = None
    """Which of the previous round's ties it comes from, counted from 0."""


class Tie(NamedTuple):
    """A table of a knockout, or with a single entry a bye."""

    entries: tuple[Entry, ...]
    going_through: int
    decided: bool
    records: Sequence[MatchRecord] = ()
    by_seed: bool = False
    """Whether it stayed level, so that the better seed went through."""
    overturned: bool = False
    """Whether a later verdict or ban leaves it level, or would send other teams through than were paired."""

    @property
    def is_bye(self) -> bool:
        return len(self.entries) == 1


class BracketRound(NamedTuple):
    """A column of the bracket, with its ties from top to bottom."""

    number: int
    title: str
    ties: list[Tie]


class Bracket(NamedTuple):
    """A whole knockout, with the rounds that are still to come."""

    rounds: list[BracketRound]
    third_place: Tie | None
    champion: str | None


class _Outcome(NamedTuple):
    """How a table stands. Teams are places in the seeding."""

    legs: list[TableResult]
    """Its maps together, and then each decider."""
    order: list[int]
    level: bool
    needs_decider: bool

    @property
    def played(self) -> bool:
        return not any(leg.to_play for leg in self.legs)

    @property
    def decided(self) -> bool:
        return self.played and not self.needs_decider


class KnockoutProgress(PairedProgress):
    """Ranks by the round that a team reached, then by its place at its last table."""

    @property
    def rounds(self) -> int:
        return len(self._stages)

    @property
    def matches(self) -> int:
        """Deciders count once they are paired."""
        tables = sum(len(stage.tables) for stage in self._stages[self.round :])
        tables += self._has_third_place and self.round < self.rounds
        return len(self.fixtures) + (0 if self.tournament.cancelled else tables * self._matches_in_tie)

    @property
    def contenders(self) -> list[str]:
        if self.tournament.cancelled or self.tournament.start is None or self._is_over:
            return []
        if not self.round:
            return list(self.teams)
        playing = (team for table in self._legs[self.round] for team in table)
        return [self.teams[team] for team in (*self._pairings[self.round].byes, *playing)]

    @cached_property
    def bracket(self) -> Bracket | None:
        """None until the tournament has started."""
        if self.tournament.start is None:
            return None
        rounds, sources = [], dict[int, int]()
        for number, tables in enumerate(drawing_order(self._stages), start=1):
            stage, holders = self._stages[number - 1], self._holders[number - 1]
            ties = [
                self._tie(number, [(holders[s], sources.get(s)) for s in table], stage.going_through(table))
                for table in tables
            ]
            rounds.append(BracketRound(number, self._title(number), ties))
            sources = {slot: place for place, table in enumerate(tables) for slot in table}
        third_place = None
        if self._has_third_place:
            third_place = self._tie(
                self.rounds, list(zip(self._beaten_semi_finalists, (0, 1), strict=True)), 1
            )
        winners = (entry.team for entry in rounds[-1].ties[0].entries if entry.through)
        champion = next((team for team in winners if team and not self._state.is_banned(team)), None)
        return Bracket(rounds, third_place, champion)

    @cached_property
    def standings(self) -> list[Placing]:
        if self.bracket is None:
            return []
        # By seed: the last round of each team, and its place there. It is 0 while that is undecided.
        reached = {
            entry.seed - 1: (number, entry.place or 0)
            for number, _, ties in self.bracket.rounds
            for tie in ties
            for entry in tie.entries
            if entry.seed
        }
        for entry in self.bracket.third_place.entries if self.bracket.third_place else ():
            if entry.seed and entry.place:
                reached[entry.seed - 1] = self.rounds - 1, entry.place
        teams = [team for team in range(len(self.teams)) if team not in self._banned]
        unranked = self._placings()
        rows = [unranked[team]._replace(reached=reached[team][0]) for team in teams]
        places = self.tournament.opening.seats + 1
        merits = [reached[team][0] * places - reached[team][1] for team in teams]
        return sorted(ranked(rows, merits), key=lambda row: (row.rank, row.seed))

    def next_pairing(self) -> Pairing | None:
        if self.phase != "running" or self.pending:
            return None
        name = self.tournament.name
        if level := tuple(table for table, one in self._outcomes[self.round].items() if one.needs_decider):
            return Pairing(tournament=name, round=self.round, tables=level, decider=True)
        stage, holders = self._stages[self.round], self._holders[self.round]
        tables = [_known([holders[slot] for slot in table]) for table in stage.tables]
        if self._has_third_place and self.round + 1 == self.rounds:
            tables.append(_known(self._beaten_semi_finalists))
        return Pairing(
            tournament=name, round=self.round + 1, tables=tuple(tables), byes=_known(holders[: stage.byes])
        )

    @cached_property
    def _stages(self) -> list[Stage]:
        seats = self.tournament.opening.seats
        return stages_of(len(self.teams), seats) if len(self.teams) >= seats else []

    @property
    def _has_third_place(self) -> bool:
        """A larger final has a third place of its own."""
        return self.tournament.opening.seats == 2 and len(self.teams) >= 4

    @property
    def _is_over(self) -> bool:
        return self.round == self.rounds and all(one.decided for one in self._outcomes[self.round].values())

    @property
    def _matches_in_tie(self) -> int:
        return self.tournament.maps_per_table * self.tournament.opening.seats

    @property
    def _matches_in_turn(self) -> int:
        return (self.rounds - self.round) * self._matches_in_tie

    @cached_property
    def _pairings(self) -> dict[int, Pairing]:
        return {pairing.round: pairing for pairing, _ in self._played if not pairing.decider}

    @cached_property
    def _legs(self) -> defaultdict[int, dict[Group, list[TableResult]]]:
        """By round and table."""
        legs = defaultdict[int, dict[Group, list[TableResult]]](dict)
        for pairing, tables in self._played:
            for table in tables:
                legs[pairing.round].setdefault(table.teams, []).append(table)
        return legs

    @cached_property
    def _outcomes(self) -> defaultdict[int, dict[Group, _Outcome]]:
        """By round and table."""
        outcomes = defaultdict[int, dict[Group, _Outcome]](dict)
        for number, stage in enumerate(self._stages[: self.round], start=1):
            cuts = [*map(stage.going_through, stage.tables), 1]  # The last is for a third place.
            for (table, legs), cut in zip(self._legs[number].items(), cuts, strict=False):
                outcomes[number][table] = self._outcome(legs, cut)
        return outcomes

    def _outcome(self, legs: list[TableResult], cut: int) -> _Outcome:
        def merit(team: int) -> tuple[float, ...]:
            return team not in self._banned, *(leg.points[team] for leg in legs)

        order = sorted(sorted(legs[0].teams), key=merit, reverse=True)
        level = [team for team in order if merit(team) == merit(order[cut])]
        is_level, last = order[cut - 1] in level, legs[-1]
        can_play = any(team not in self._banned and last.no_shows[team] < len(last.records) for team in level)
        return _Outcome(legs, order, is_level, is_level and can_play and len(legs) <= DECIDERS_MAX)

    @cached_property
    def _holders(self) -> list[list[int | None]]:
        """For each round, the team in each slot: as it was paired, or else as far as results tell."""
        rounds: list[list[int | None]] = []
        holders: list[int | None] = list(range(len(self.teams)))
        for number, stage in enumerate(self._stages, start=1):
            pairing = self._pairings.get(number)
            if pairing:
                holders[: stage.byes] = pairing.byes
            after = holders[: stage.byes] + [None] * (len(holders) - stage.byes)
            for slots, table in zip(stage.tables, pairing.tables if pairing else (), strict=False):
                outcome = self._outcomes[number][table]
                for slot, seated, finisher in zip(slots, table, outcome.order, strict=True):
                    holders[slot], after[slot] = seated, finisher if outcome.decided else None
            rounds.append(holders)
            holders = after[: stage.survivors]
        return rounds

    @property
    def _beaten_semi_finalists(self) -> list[int | None]:
        semi_finalists, finalists = self._holders[-2:]
        return [
            None if winner is None else next(semi_finalists[s] for s in slots if semi_finalists[s] != winner)
            for slots, winner in zip(self._stages[-2].tables, finalists, strict=True)
        ]

    @cached_property
    def _paired_on(self) -> dict[int, set[int | None]]:
        """For each round before the latest, the teams that went through, whatever its results now say."""
        return {number: set(self._holders[number]) for number in range(1, self.round)}

    def _tie(self, number: int, lines: Sequence[tuple[int | None, int | None]], cut: int) -> Tie:
        """Each line is a team, if it is known, and the tie that it comes from."""
        table = tuple(team for team, _ in lines if team is not None)
        entries = [
            Entry(source=source) if team is None else Entry(self.teams[team], team + 1, source=source)
            for team, source in lines
        ]
        if len(lines) == 1:
            return Tie((entries[0]._replace(through=bool(table)),), cut, decided=bool(table))
        if (outcome := self._outcomes[number].get(table)) is None:
            return Tie(tuple(entries), cut, decided=False)
        through = self._paired_on.get(number, set(outcome.order[:cut]))
        order = sorted(outcome.order, key=lambda team: team not in through)
        decided, (first, *deciders) = outcome.decided or number < self.round, outcome.legs
        entries = [
            entry._replace(
                points=first.points[team] if first.records else None,
                decider_points=tuple(leg.points[team] for leg in deciders if leg.records),
                place=order.index(team) + 1 if decided else None,
                through=decided and team in through,
            )
            for team, entry in zip(table, entries, strict=True)
        ]
        return Tie(
            tuple(entries),
            cut,
            decided,
            [record for leg in outcome.legs for record in leg.records],
            by_seed=outcome.decided and outcome.level and order == outcome.order,
            overturned=decided and outcome.played and (outcome.needs_decider or order != outcome.order),
        )

    def _title(self, number: int) -> str:
        names = ("Final", "Semi-finals", "Quarter-finals")[: 3 if self.tournament.opening.seats == 2 else 2]
        to_go = self.rounds - number
        return names[to_go] if to_go < len(names) else f"Round of {len(self._holders[number - 1])}"


def _known(teams: Sequence[int | None]) -> Group:
    known = tuple(team for team in teams if team is not None)
    assert len(known) == len(teams)  # A round is paired only once those before it are decided.
    return known
