"""What the server is doing at this moment, and what of that needs the organiser."""

from dataclasses import dataclass, field
from typing import NamedTuple

from turnyard_rules.match.events import Stake
from turnyard_server.contest.upload_scheduler import UploadScheduler
from turnyard_server.submissions.runner_pool import RunnerState
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion, Challenge
from turnyard_server.web.organiser.visit import Server
from turnyard_server.wording import counted


class Playing(NamedTuple):
    match: str
    names: tuple[str, ...]
    turn: int
    stake: Stake | None


class OwedBuild(NamedTuple):
    version: BotVersion
    under_way: bool
    obstacle: str | None


@dataclass
class Status:
    """A copy that a thread may read. Its troubles are sentences."""

    playing: list[Playing]
    waiting: list[str]
    """Each connected bot's team."""
    troubles: list[str]
    runners: list[RunnerState] = field(default_factory=list)
    builds: list[OwedBuild] = field(default_factory=list)
    challenges: list[Challenge] = field(default_factory=list)
    ladder_obstacle: str | None = None
    to_grade: list[str] = field(default_factory=list)


def status_of(server: Server) -> Status:
    """Call it on the event loop."""
    director, host = server.director, server.director.host
    running = (match for match in host.matches.values() if match.outcome is None)
    status = Status(
        playing=[Playing(one.id, tuple(one.names), max(0, one.turn), one.created.stake) for one in running],
        waiting=[seat.entrant.name for seat in host.lobby.waiting],
        troubles=[],
    )
    if stalled := len(host.paused()):
        status.troubles.append(f"The disk is full or failing, which holds up {counted(stalled, 'match')}.")
    if host.pool.failing:
        status.troubles.append("The processes that referee matches keep failing. The server's log says why.")
    if director.trouble:
        status.troubles.append(f"{director.trouble.capitalize()}. The server's log says why.")
    if server.submissions and isinstance(director.scheduler, UploadScheduler):
        _add_uploads(status, server.submissions)
        status.ladder_obstacle = director.scheduler.ladder_obstacle()
    if director.grader:
        status.to_grade = director.grader.waiting()
    return status


def teams_with_a_bot(submissions: Submissions) -> set[str]:
    """Return the `name_key` of each team with an active version. Call it on the event loop."""
    return {team for of_game in submissions.active.values() for team in of_game}


def _add_uploads(status: Status, submissions: Submissions) -> None:
    status.runners, status.challenges = submissions.runners.states(), list(submissions.challenges)
    waiting = [one for one in submissions.queued if one.number not in submissions.building]
    # An obstacle is the same for all builds of a game and language, and thousands may wait.
    samples = {(one.game, one.language): one for one in waiting}
    obstacles = {kind: submissions.build_obstacle(one) for kind, one in samples.items()}
    status.builds = [
        *(OwedBuild(one, True, None) for one in submissions.queued if one.number in submissions.building),
        *(OwedBuild(one, False, obstacles[one.game, one.language]) for one in waiting),
    ]
    if not status.runners:
        status.troubles.append("There is no runner, so uploaded bots are neither built nor played.")
    status.troubles += [
        f"The runner “{runner.name}” is failing: {runner.trouble}"
        for runner in status.runners
        if runner.trouble
    ]
    status.troubles += [
        f"Some uploads cannot be built, since {obstacle}."
        for obstacle in sorted(set(filter(None, obstacles.values())))
        if status.runners
    ]
    if submissions.disk_obstacle:
        status.troubles.append(f"Uploaded bots get no ladder matches, since {submissions.disk_obstacle}.")
