"""Answers questions about a contest from its index and its decisions."""

from collections.abc import Callable

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput
from turnyard_rules.registry import load_game
from turnyard_server.contest.formats import progress_of
from turnyard_server.contest.history import END_OF_TIME_MS
from turnyard_server.contest.index import Index
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.standings import Standings, ladder_rows
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.tournaments import Fixture, Progress


class Contest:
    """The standings and tournaments of a data folder or a bundle. Every method blocks."""

    def __init__(self, index: Index, state: Callable[[], ContestState]) -> None:
        self.index, self.state = index, state
        self._progress: dict[str, tuple[object, Progress]] = {}

    def standings(self, game: str | None, tournament: str | None, as_of_ms: int | None) -> Standings:
        """Rank by the matches that had ended by then. Every decision applies, whenever it was made."""
        if tournament is not None:
            progress = self.progress(tournament)
            if as_of_ms is not None:
                progress = progress.until(as_of_ms)
            game, kind = progress.tournament.opening.game, progress.tournament.format
            return Standings(game, progress.standings, as_of_ms, tournament, progress.phase, kind)
        game, state = load_game(game).name if game else self._only_game(), self.state()
        with self.index.ladder(game) as ladder:
            steps = ladder.everyone(END_OF_TIME_MS if as_of_ms is None else as_of_ms)
        return Standings(game, ladder_rows(s for s in steps if not state.is_banned(s.name)), as_of_ms)

    def progress(self, name: str) -> Progress:
        state = self.state()
        tournament, stamp = state.tournament(name), (state, self.index.count_of_tournament(name))
        known_stamp, known = self._progress.get(name, (None, None))
        if known is not None and known_stamp == stamp:
            return known
        records = self.index.of_tournament(name, known.records if known else ())
        self._progress[name] = stamp, (progress := progress_of(tournament, records, state))
        return progress

    def seconds_left(self, progress: Progress) -> float | None:
        """Return None if no match of the game has been timed yet."""
        opening = progress.tournament.opening
        match_s = self.index.typical_match_s(opening.game, opening.seats)
        if match_s is None:
            return None
        return max(progress.seconds_left(match_s), progress.seconds_left_at_its_pace(match_s))

    def repeats_owed(self) -> list[Fixture]:
        """List the ladder's matches that are still to be played again."""
        state = self.state()
        return [
            Fixture(
                record.game,
                tuple(map(name_key, record.names)),
                tuple(record.names),
                repeats=record.match,
                stock_map=record.stake.stock_map,
            )
            for record in filter(None, map(self.index.record, sorted(state.replayed)))
            if record.stake.counts_for == "ladder"
            and not any(map(state.is_banned, record.names))
            and self.index.repeat_of(record.match) is None
        ]

    def map_secrecy(self) -> Callable[[MatchRecord], bool]:
        """Return a test for a map that may be played again, for use without a running server."""
        state, owed = self.state(), {fixture.repeats for fixture in self.repeats_owed()}
        progresses = map(self.progress, state.tournaments)
        ahead = {
            one.tournament.name: one.tournament for one in progresses if one.phase in ("check-in", "running")
        }
        on_files = {tournament.opening.game for tournament in ahead.values() if tournament.has_map_files}
        return lambda record: (
            record.stake.stock_map
            or record.stake.tournament in ahead
            or record.match in owed
            or (record.game in on_files and state.map_is_from_file(record.stake))
        )

    def _only_game(self) -> str:
        games = self.index.games()
        if not games:
            raise BadInput("no ladder match has been played yet; name a tournament, or come back later")
        if len(games) > 1:
            raise BadInput(f"there are ladders for {', '.join(games)}; name the game")
        return games[0]
