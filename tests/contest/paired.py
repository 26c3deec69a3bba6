"""A Swiss or a knockout played out with made-up results, on the real pairing and standings."""

from random import Random

from tests.contest.field import ranks_of
from tests.contest.results import record
from turnyard_server.contest.decisions import Decision, Maps, Opening, Start
from turnyard_server.contest.formats import progress_of
from turnyard_server.contest.state import state_after
from turnyard_server.strengths import POINTS


def by_seed(fixture):
    """The better seed always finishes ahead."""
    return [1 + sorted(fixture.names).index(name) for name in fixture.names]


def drawn(fixture):
    return [1] * len(fixture.names)


def by_chance(seed):
    """Any order, with many draws."""
    random = Random(seed)
    return lambda fixture: [random.randint(1, len(fixture.names)) for _ in fixture.names]


def team(seed):
    return f"t{seed:05}"


class Event:
    """A tournament called cup, whose teams are named after their seeds."""

    def __init__(self, kind, teams, seats=2, rounds=None):
        self.decisions, self.records = [], []
        rounds = rounds or (1 if kind == "knockout" else None)
        maps, names = Maps(seed="secret"), tuple(map(team, range(1, teams + 1)))
        self.decide(
            Opening(
                tournament="cup",
                game="planetwars",
                seats=seats,
                rounds=rounds,
                no_show_s=60,
                maps=maps,
                format=kind,
            ),
            Start(tournament="cup", teams=names, schedule=()),
        )

    def decide(self, *actions):
        self.decisions += [Decision(at_ms=0, action=action) for action in actions]
        self.state = state_after(self.decisions)
        self._refresh()

    def play(self, ranks, absent=(), most=None):
        """Play what is pending."""
        for fixture in self.progress.pending[:most]:
            seats = tuple(seat for seat, name in enumerate(fixture.names) if name in absent)
            stake = fixture.stake.model_copy(update={"absent": seats}) if seats else fixture.stake
            self.records.append(record(len(self.records), fixture.names, ranks(fixture), stake=stake))
        self._refresh()

    def play_round(self, ranks, absent=()):
        if pairing := self.progress.next_pairing():
            self.decide(pairing)
        self.play(ranks, absent)

    def finish(self, ranks, absent=()):
        for _ in range(100):
            if self.progress.phase == "finished":
                return self.progress
            self.play_round(ranks, absent)
        raise AssertionError("it never ends")

    def _refresh(self):
        self.progress = progress_of(self.state.tournament("cup"), list(self.records), self.state)


def place_of_the_best(seed, teams=300, seats=2, deviation=300):
    """Play a Swiss whose seeds say nothing. Return the rank of the strongest team, and the matches played."""
    random = Random(seed)
    strengths = {team(number): random.gauss(0, deviation) / POINTS for number in range(1, teams + 1)}
    progress = Event("swiss", teams, seats).finish(
        lambda fixture: ranks_of([strengths[name] for name in fixture.names], random)
    )
    best = max(strengths, key=strengths.get)
    return next(row.rank for row in progress.standings if row.team == best), progress.played
