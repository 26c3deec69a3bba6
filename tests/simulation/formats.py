"""The seeded contest with a Swiss or a knockout, whose rounds the server has to pair through all troubles."""

from dataclasses import replace
from math import inf

import trio

from tests.simulation.contest import GAME, ContestWorld
from turnyard_server.contest.decisions import Maps, Opening, Redraw, Start
from turnyard_server.contest.scheduler import RATED

HEEDED_S = 1.0  # A server has this long to heed a decision.


class SwissWorld(ContestWorld):
    """Bots that think too long forfeit, so a match that is played again may end otherwise."""

    teams = ("ada", "bob", "cy", "dee", "eve")
    think_s_max = 0.8
    kind, rounds = "swiss", 3

    def __init__(self, seed, clock):
        super().__init__(seed, clock)
        self._disturbed_at, self._seen = 0.0, set()

    async def _hold_contest(self):
        self._nursery.start_soon(self._watch)
        await super()._hold_contest()

    def _starting(self):
        fields = {"game": GAME, "seats": 2, "rounds": self.rounds, "no_show_s": 600, "format": self.kind}
        opening = Opening(tournament="cup", maps=Maps(seed="the secret seed"), **fields)
        return opening, Start(tournament="cup", teams=self.teams, schedule=())

    def _policy(self):
        policy = super()._policy()
        return replace(policy, plans={GAME: policy.plans[GAME].with_time(on_timeout="forfeit")})

    async def _organise(self):
        await super()._organise()
        if self.random.random() < 0.3:
            self._decide(Redraw(tournament="cup", round=self.random.randint(1, 3)))

    def _decide(self, *actions):
        self._disturbed_at = max(self._disturbed_at, trio.current_time())
        super()._decide(*actions)

    async def _restart(self, while_down):
        self._disturbed_at = inf
        await super()._restart(while_down)
        self._disturbed_at = trio.current_time()

    async def _watch(self):
        """Until the last round is paired, teams that are still in stay off the ladder, and maps secret."""
        while True:
            await trio.sleep(0.1)
            if self.server.host is None or self.server.disk.dead:
                continue
            running = self.server.host.matches
            new = [match for name, match in running.items() if name not in self._seen]
            self._seen.update(running)
            store = self.server.director._store
            if trio.current_time() < self._disturbed_at + HEEDED_S or not store.decisions.state().tournaments:
                continue
            progress = self._progress()
            if progress.phase != "running" or progress.tournament.round == progress.rounds:
                continue
            for match in (match for match in new if match.created.stake == RATED):
                assert set(match.names).isdisjoint(progress.contenders), "a contender played on the ladder"
            for one in progress.records:
                assert self.server.director.map_comes_again(GAME, one.match, one.stake), (
                    "a map was given away"
                )

    def _check_tournament(self):
        super()._check_tournament()
        progress = self._progress()
        assert progress.tournament.round == progress.rounds, "it ended early"
        assert "redraw" in self.troubles or not progress.set_aside, "a match that was played lost its pairing"
        self.troubles += ["decider" for pairing, _ in progress.tournament.pairings if pairing.decider]


class KnockoutWorld(SwissWorld):
    kind, rounds = "knockout", 1

    def _check_tournament(self):
        super()._check_tournament()
        progress = self._progress()
        assert [row.rank for row in progress.standings] == [1, 2, 3, 4, 5], "a place was not decided"
        assert progress.standings[0].team == progress.bracket.champion
