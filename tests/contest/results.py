"""Made-up results, and data folders of real logs."""

from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random

from tests.contest.field import ranks_of
from tests.support.matches import quick_plan
from turnyard_rules.match.chapters import seal
from turnyard_rules.match.events import Entrant, OrdersSubmitted, Stake
from turnyard_rules.match.fold import resolve
from turnyard_rules.match.lines import LineWriter
from turnyard_rules.turns import Outcome
from turnyard_server.contest.decisions import Decision, Maps, Opening, Start
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.schedule import draw_schedule
from turnyard_server.contest.state import state_after
from turnyard_server.contest.store import ContestStore
from turnyard_server.store.accounts import Accounts

LADDER = Stake(counts_for="ladder")
DAY_MS = 86_400_000
MARCH_MS = 1_772_323_200_000  # 2026-03-01.


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def record(number, names, ranks, *, versions=None, stake=LADDER, at_ms=None, scores=None, **fields):
    at_ms, seats = MARCH_MS + number * 60_000 if at_ms is None else at_ms, len(names)
    scores = scores or [100 // rank for rank in ranks]
    official = tuple(sorted(range(seats), key=ranks.__getitem__).index(seat) + 1 for seat in range(seats))
    outcome = Outcome(turns=9, scores=tuple(scores), ranks=official, rated_ranks=tuple(ranks), reason="end")
    seated = zip(names, versions or ["v1"] * seats, strict=True)
    return MatchRecord(
        match=f"m{number:06}",
        entrants=tuple(Entrant(name=name, version=version) for name, version in seated),
        started_at_ms=at_ms - 30_000,
        ended_at_ms=at_ms,
        outcome=outcome,
        stake=stake,
        **{"game": "planetwars", "map_size": "", "misses": (0,) * seats, "crashes": (0,) * seats, **fields},
    )


def history(matches, teams=8, seed=0, sizes=(2, 2, 3, 4), version_every=15):
    """Yield a ladder's results, in which teams improve from version to version."""
    random, played = Random(seed), [0] * teams
    for number in range(matches):
        table = random.sample(range(teams), random.choice(sizes))
        ages = [played[team] // version_every for team in table]
        ranks = ranks_of([3 * t / teams + 0.2 * age for t, age in zip(table, ages, strict=True)], random)
        for team in table:
            played[team] += 1
        yield record(
            number,
            [f"team {team}" for team in table],
            [1] * len(table) if random.random() < 0.05 else ranks,
            versions=[f"v{age + 1}" for age in ages],
            scores=[random.randint(500, 999) // rank**2 for rank in ranks],
            misses=tuple(int(random.random() < 0.03) for _ in table),
        )


class Folder:
    """A server's data folder, without the server."""

    def __init__(self, data):
        self.data, self.complaints, self._numbers = data, [], count()
        (data / "logs").mkdir(parents=True)
        Accounts(data).database.close()

    @contextmanager
    def store(self):
        accounts = Accounts(self.data)
        store = ContestStore(self.data, accounts, self.complaints.append)
        with closing(accounts.database), closing(store.index):
            store.catch_up()
            yield store

    def play(self, winner, loser, *, day=0, game="planetwars", stake=LADDER, match_id=None, loser_seat=1):
        """Log a real match, which the second team gives up unless `loser_seat` is 0. Return its id."""
        number = next(self._numbers)
        match_id = match_id or f"m{number}"
        entrants = [Entrant(name=name, version="v1") for name in (winner, loser)]
        match = quick_plan(game, 3).create(entrants, seed=987_654_321, match_id=match_id)
        match = replace(match, created=match.created.model_copy(update={"stake": stake}))
        writer, nothing = LineWriter(), match.game.idle.orders
        lines = [writer.header(match)]
        while match.outcome is None:
            reports = [
                OrdersSubmitted(seat=s, orders=nothing, fault="crashed" if s == loser_seat else None)
                for s in match.asked
            ]
            match, events = resolve(match, reports, MARCH_MS + day * DAY_MS + number)
            lines.append(writer.commit(match, events))
        (self.data / "logs" / f"{match_id}.jsonl.zst").write_bytes(b"".join(seal(lines)))
        with closing((accounts := Accounts(self.data)).database):
            for name in (winner, loser):
                accounts.admit(name, name * 8, closed=False, names_max=99)
        return match_id


def started(teams, *later, game="planetwars", seats=2, rounds=1, no_show_s=60):
    """Return the state once a tournament called cup has started, and after any later actions."""
    actions = [*starting(teams, game, seats, rounds, no_show_s), *later]
    return state_after(Decision(at_ms=0, action=action) for action in actions)


def starting(teams, game="planetwars", seats=2, rounds=1, no_show_s=600):
    maps = Maps(seed="the secret seed")
    return [
        Opening(tournament="cup", game=game, seats=seats, rounds=rounds, no_show_s=no_show_s, maps=maps),
        Start(
            tournament="cup", teams=tuple(teams), schedule=draw_schedule(len(teams), seats, rounds, Random(0))
        ),
    ]
