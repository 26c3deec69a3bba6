"""The deadline for uploads: setting, extending and lifting it, and wording it for a team.

The functions that take a store block, and raise `BadInput` without recording anything.
"""

from typing import NamedTuple

from turnyard_rules.errors import BadInput, Refused, parameter
from turnyard_server.contest.decisions import Deadline, Decision
from turnyard_server.contest.local_times import (
    read_time,
    read_zone,
    span_text,
    time_after,
    time_text,
)
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.store import ContestStore
from turnyard_server.referee.clock import unix_ms


class DeadlineReport(NamedTuple):
    """A deadline as it stands at one moment. As text, it is its time and how long is left."""

    due_ms: int
    zone: str
    when: str
    """Such as `Monday 1 March 2027, 23:59 Europe/Berlin (UTC+01:00)`."""
    left_ms: int
    """0 once it has passed."""
    team: str | None
    """Whose extension it is, if it is one. That is for the team and the organiser alone."""

    @property
    def passed(self) -> bool:
        return self.left_ms == 0

    @property
    def left(self) -> str:
        """Such as `2 days 3 h`."""
        return span_text(self.left_ms)

    def __str__(self) -> str:
        return f"{self.when}, {'which has passed' if self.passed else f'in {self.left}'}"


def deadline_report(state: ContestState, team: str | None = None) -> DeadlineReport | None:
    """Return a team's own deadline, or without a team the contest's, which is public."""
    deadline = state.deadline if team is None else state.deadline_of(team)
    return report_of(deadline) if deadline else None


def extension_reports(state: ContestState) -> list[DeadlineReport]:
    """Return the extensions that go beyond the contest's deadline, the earliest first."""
    in_force = (one for team, one in state.extensions.items() if state.deadline_of(team) is one)
    return sorted(map(report_of, in_force))


def report_of(deadline: Deadline) -> DeadlineReport:
    due_ms, zone = deadline.due_ms or 0, deadline.zone
    return DeadlineReport(due_ms, zone, time_text(due_ms, zone), max(0, due_ms - unix_ms()), deadline.team)


def is_public(decision: Decision) -> bool:
    """Say whether everyone may know of it. That a team has an extension may tell of an illness."""
    return not (isinstance(decision.action, Deadline) and decision.action.team)


def is_in_time(state: ContestState, team: str, at_ms: int) -> bool:
    deadline = state.deadline_of(team)
    return deadline is None or at_ms < (deadline.due_ms or 0)


def check_before_deadline(state: ContestState, team: str, at_ms: int) -> None:
    """Raise `Refused` if the team could no longer change its bot at that moment."""
    if not is_in_time(state, team, at_ms) and (own := deadline_report(state, team)):
        raise Refused(
            f"your team's deadline was {own.when}, {span_text(at_ms - own.due_ms)} ago, "
            "so its bot is frozen; only the organiser can extend it"
        )


def set_deadline(
    store: ContestStore, when: str, zone: str | None = None, reason: str | None = None
) -> DeadlineReport:
    """Set or move the deadline. `when` may be past, or `now`. The zone is by default the last deadline's."""
    current = store.decisions.state().deadline
    if not (zone or current or _is_now(when)):
        raise BadInput(f"say in which time zone that is, with {parameter('zone')}, such as Europe/Berlin")
    zone = read_zone(zone) if zone else current.zone if current else "UTC"
    return _record(store, Deadline(due_ms=_read(when, zone), zone=zone), reason)


def extend_deadline(
    store: ContestStore, team: str, when: str, zone: str | None = None, reason: str | None = None
) -> DeadlineReport:
    """Give one team until `when`: a time, `now`, or a span such as `2d` after the contest's deadline."""
    (name,) = store.accounts.spellings([team.strip()])
    if (general := deadline_report(store.decisions.state())) is None:
        raise BadInput("there is no deadline to extend; set one first")
    zone = read_zone(zone) if zone else general.zone
    due_ms = time_after(general.due_ms, when, zone) or _read(when, zone)
    if due_ms <= general.due_ms:
        raise BadInput(f"an extension has to end after the deadline, which is {general.when}")
    return _record(store, Deadline(due_ms=due_ms, zone=zone, team=name), reason)


def lift_deadline(store: ContestStore, reason: str | None = None) -> None:
    """Let every team change its bot again. The extensions go too, so that none outlives its deadline."""
    teams = [*(one.team for one in store.decisions.state().extensions.values()), None]
    store.decisions.record([Deadline(due_ms=None, zone="UTC", team=team) for team in teams], reason)


def lift_extension(store: ContestStore, team: str, reason: str | None = None) -> str:
    """Hold a team to the contest's deadline again. Return the name as the team spells it."""
    (name,) = store.accounts.spellings([team.strip()])
    store.decisions.record([Deadline(due_ms=None, zone="UTC", team=name)], reason)
    return name


def _is_now(when: str) -> bool:
    return when.strip().casefold() == "now"


def _read(when: str, zone: str) -> int:
    return unix_ms() if _is_now(when) else read_time(when, zone)


def _record(store: ContestStore, deadline: Deadline, reason: str | None) -> DeadlineReport:
    store.decisions.record([deadline], reason)
    return report_of(deadline)
