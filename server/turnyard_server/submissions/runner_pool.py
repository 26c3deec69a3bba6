"""Keeps count of which runners there are, and which of their cores are taken."""

from collections.abc import Collection, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import structlog
import trio

from turnyard_server.submissions.languages import Toolchain
from turnyard_server.submissions.runners import Runner

CORES_PER_BUILD = 4  # A runner builds at most one upload at a time for so many of its cores.
# On a small runner, builds leave no room for a match. So after so long, matches get a moment to start.
BUILDS_IN_A_ROW_S, MATCHES_TURN_S = 60.0, 1.0
REST_S_MIN, REST_S_MAX = 2.0, 300.0

logger = structlog.get_logger()


class Reservation(NamedTuple):
    """Cores of one runner, a group for each bot or build."""

    runner: Runner
    cores: list[tuple[int, ...]]
    for_build: bool = False


class RunnerState(NamedTuple):
    """A runner as the site and the metrics show it."""

    name: str
    cores: int
    busy_cores: int
    trouble: str | None


class _Rest:
    """A pause after a failure, which doubles with each further one until a job succeeds."""

    def __init__(self) -> None:
        self._length_s = self._until = 0.0

    @property
    def is_over(self) -> bool:
        return self._until <= trio.current_time()

    def note(self, *, failed: bool) -> None:
        if not failed:
            self._length_s = self._until = 0.0
        elif self.is_over:  # Jobs that fail together count once.
            self._length_s = min(max(2 * self._length_s, REST_S_MIN), REST_S_MAX)
            self._until = trio.current_time() + self._length_s


class _Use:
    """What a runner is doing, and how it has fared lately."""

    def __init__(self) -> None:
        self.busy_cores: set[int] = set()
        self.builds = 0
        self.last_match_at, self.no_builds_until = trio.current_time(), 0.0
        self.failure: str | None = None
        self.rest = _Rest()
        self.rest_from_builds = _Rest()
        """An upload may be what made its build fail, so matches go on."""

    @property
    def may_build(self) -> bool:
        return self.rest_from_builds.is_over and self.no_builds_until <= trio.current_time()


class RunnerPool:
    """Hands out the runners' cores. A runner that fails a job rests, for longer each time."""

    def __init__(self, cores_per_bot: int) -> None:
        self._cores_per_bot = cores_per_bot
        self._uses: dict[Runner, _Use] = {}
        self._warned: set[Runner] = set()

    def add(self, runner: Runner) -> None:
        self._uses[runner] = _Use()
        if runner.unfit:
            logger.error("a runner gets no jobs", runner=runner.name, cause=runner.unfit)
        else:
            logger.info("runner joined", runner=runner.name, cores=len(runner.cores))

    def remove(self, runner: Runner) -> None:
        self._uses.pop(runner, None)
        self._warned.discard(runner)
        logger.warning("runner left", runner=runner.name)

    @property
    def is_local(self) -> bool:
        """Whether the server's own machine is a runner."""
        return any(runner.local for runner in self._uses)

    def states(self) -> list[RunnerState]:
        return [
            RunnerState(runner.name, len(runner.cores), len(use.busy_cores), runner.unfit or use.failure)
            for runner, use in self._uses.items()
        ]

    def toolchains(self) -> list[Toolchain]:
        """Return each language that some runner has, once."""
        offered = (one for runner in self._uses if not runner.unfit for one in runner.toolchains)
        return list({toolchain.language: toolchain for toolchain in offered}.values())

    def offers(self, languages: Collection[str | None]) -> bool:
        """Say whether some runner could play these languages together, once it has room."""
        return bool(self._ready(languages))

    def can_build(self, language: str | None) -> bool:
        return bool(self._builders(language))

    def lack_of(self, language: str | None) -> str:
        """Say why no runner takes a job in this language, in words that anyone may read."""
        toolchains = self.toolchains()
        if language and toolchains and all(one.language != language for one in toolchains):
            return f"no runner has {language}"
        return "no runner is working at present"

    def has_room(self, bots: int, languages: Collection[str | None] = ()) -> bool:
        return self._for_match(bots, languages) is not None

    def languages_with_room(self, bots: int) -> set[str | None]:
        """Return the most languages that one runner with room for so many bots has."""
        roomy = (runner for runner in self._ready(()) if self._fits(runner, bots))
        return max(({None, *_languages(runner)} for runner in roomy), key=len, default=set())

    def reserve_match(self, languages: Sequence[str | None]) -> Reservation:
        """After `has_room`, give each bot cores of its own. A runner with too few plays it while idle."""
        runner = self._for_match(len(languages), languages)
        assert runner is not None
        free, each = self._free(runner), self._cores_per_bot
        if len(free) < len(languages) * each and runner not in self._warned:
            self._warned.add(runner)
            logger.warning(
                "a runner has fewer cores than a match needs, so its bots share them and may be late",
                runner=runner.name,
                cores=len(free),
                needed=len(languages) * each,
            )
        cores = cycle(free)
        return self._take(Reservation(runner, [tuple(set(islice(cores, each))) for _ in languages]))

    def reserve_build(self, language: str | None) -> Reservation | None:
        """Give a build a core of its own too, so that it makes no bot late."""
        for runner in sorted(self._builders(language), key=lambda runner: -len(self._free(runner))):
            use, free = self._uses[runner], self._free(runner)
            if free and use.builds * CORES_PER_BUILD < len(runner.cores) and use.may_build:
                use.builds += 1
                return self._take(Reservation(runner, [(free[0],)], for_build=True))
        return None

    def release(self, reservation: Reservation, failure: str | None = None) -> None:
        if (use := self._uses.get(reservation.runner)) is None:
            return
        use.builds -= reservation.for_build
        use.busy_cores.difference_update(*reservation.cores)
        if not reservation.for_build:
            use.last_match_at = trio.current_time()
        elif trio.current_time() > use.last_match_at + BUILDS_IN_A_ROW_S:
            use.no_builds_until = trio.current_time() + MATCHES_TURN_S
        use.failure = failure
        (use.rest_from_builds if reservation.for_build else use.rest).note(failed=failure is not None)

    def _take(self, reservation: Reservation) -> Reservation:
        self._uses[reservation.runner].busy_cores.update(*reservation.cores)
        return reservation

    def _builders(self, language: str | None) -> list[Runner]:
        """No other runner will join a local one, so it takes even a build for which it lacks the tools."""
        return self._ready([language]) or [runner for runner in self._ready(()) if runner.local]

    def _for_match(self, bots: int, languages: Collection[str | None]) -> Runner | None:
        fitting = (runner for runner in self._ready(languages) if self._fits(runner, bots))
        return max(fitting, key=lambda runner: len(self._free(runner)), default=None)

    def _fits(self, runner: Runner, bots: int) -> bool:
        return len(self._free(runner)) >= min(bots * self._cores_per_bot, len(runner.cores))

    def _free(self, runner: Runner) -> list[int]:
        return [core for core in runner.cores if core not in self._uses[runner].busy_cores]

    def _ready(self, languages: Collection[str | None]) -> list[Runner]:
        wanted = set(filter(None, languages))
        working = (runner for runner, use in self._uses.items() if not runner.unfit and use.rest.is_over)
        return [runner for runner in working if wanted <= _languages(runner)]


def _languages(runner: Runner) -> set[str]:
    return {toolchain.language for toolchain in runner.toolchains}
