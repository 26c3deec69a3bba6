"""Which upload of each team is frozen, and so with which teams and versions a tournament starts.

Nothing happens at the deadline itself. What is frozen follows from when each version was chosen, so it is
the same after a restart, and for a deadline that is set or moved afterwards. Every function blocks.
"""

from collections.abc import Iterable, Sequence, Set
from typing import Literal, NamedTuple

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, parameter
from turnyard_server.contest.deadlines import DeadlineReport, deadline_report, extension_reports, is_in_time
from turnyard_server.contest.decisions import FrozenVersion, Opening
from turnyard_server.contest.state import ContestState, Tournament
from turnyard_server.contest.store import ContestStore
from turnyard_server.referee.clock import unix_ms
from turnyard_server.submissions.settings import SubmissionSettings
from turnyard_server.submissions.versions import BotVersion, Choice, VersionStore

NAMES_SHOWN = 10


class Entry(NamedTuple):
    """The version that stands for one team in one game."""

    team: str
    game: str
    status: Literal["frozen", "open", "building", "lost"]
    """`open` while the team may still change it, and `lost` if it was deleted or can no longer be built."""
    version: str | None
    """None while an upload or an activation that began in time is not yet stored."""
    chosen_ms: int | None
    """When it was uploaded, or made active again. A tournament does not record that."""
    source_sha256: str | None
    build_sha256: str | None


class Field(NamedTuple):
    """Who plays a tournament, and with what."""

    teams: tuple[str, ...]
    versions: tuple[FrozenVersion, ...] | None
    notes: tuple[str, ...]
    """Sentences that the organiser should see."""


def uploads_of(store: ContestStore) -> VersionStore:
    """Open the uploads for reading."""
    return VersionStore(store.data, store.accounts.database, SubmissionSettings())


def entries(uploads: VersionStore, state: ContestState, team: str | None = None) -> list[Entry]:
    """Return the last version that each team chose before its deadline, other than those that failed."""
    now_ms, found = unix_ms(), dict[tuple[str, str], Entry]()
    for choice in uploads.choices(team):
        key = name_key(choice.name), choice.game
        if key not in found and is_in_time(state, choice.name, choice.at_ms):
            found[key] = _entry_of(uploads, choice, is_open=is_in_time(state, choice.name, now_ms))
    return [found[key] for key in sorted(found)]


def entries_of(uploads: VersionStore, tournament: Tournament) -> list[Entry]:
    """Return the versions that a tournament recorded."""
    if tournament.start is None or tournament.start.versions is None:
        raise BadInput(f"{tournament.name} has recorded no versions; a tournament does so when it starts")
    game, listed = tournament.opening.game, list[Entry]()
    for one in tournament.start.versions:
        now = _entry_of(uploads, Choice(one.team, game, one.version, 0), is_open=False)
        listed.append(
            Entry(one.team, game, now.status, one.version, None, one.source_sha256, one.build_sha256)
        )
    return listed


def changed_too_late(uploads: VersionStore, state: ContestState) -> list[str]:
    """Return the teams that changed their bot after a deadline that was set or shortened only later."""
    return sorted(
        {choice.name for choice in uploads.choices() if not is_in_time(state, choice.name, choice.at_ms)}
    )


def freeze_field(store: ContestStore, opening: Opening, teams: Iterable[str], left_out: Set[str]) -> Field:
    """Settle a tournament's teams and versions, or raise `BadInput` if some version is not yet certain.

    `teams` have checked in, and `left_out` holds the `name_key` of those that must not play. After the
    deadline, exactly the teams with a frozen upload play. Until then, the active versions are taken.
    """
    state, uploads, teams = store.decisions.state(), uploads_of(store), tuple(teams)
    deadline = deadline_report(state)
    if deadline is None or not deadline.passed:
        keys = set(map(name_key, teams))
        active = [one for one in uploads.active() if one.game == opening.game and one.team in keys]
        notes = [f"It plays the versions that are active now, since the deadline is {deadline}."]
        versions = tuple(_frozen_version(uploads, one) for one in active)
        return Field(teams, versions, tuple(notes if deadline else ()))

    invited = opening.invited and set(map(name_key, opening.invited))

    def may_play(team: str) -> bool:
        return name_key(team) not in left_out and (invited is None or name_key(team) in invited)

    _check_extensions([one for one in extension_reports(state) if may_play(one.team or "")])
    entered = [one for one in entries(uploads, state) if one.game == opening.game and may_play(one.team)]
    _check_certain(entered, opening)
    versions = tuple(
        _frozen_version(uploads, uploads.get(one.team, one.game, one.version or "")) for one in entered
    )
    playing = {name_key(one.team) for one in entered}
    expected = dict.fromkeys([*teams, *filter(may_play, opening.invited or ())])
    lacking = [team for team in expected if name_key(team) not in playing]
    notes = [f"Left out, with no upload that came before the deadline and passed: {listed_names(lacking)}."]
    return Field(tuple(sorted(one.team for one in entered)), versions, tuple(notes if lacking else ()))


def _entry_of(uploads: VersionStore, choice: Choice, *, is_open: bool) -> Entry:
    entry = Entry(choice.name, choice.game, "building", choice.version, choice.at_ms, None, None)
    if choice.version is None:
        return entry
    found = uploads.find(choice.name, choice.game, choice.version)
    if found is None or found.status == "failed" or not uploads.source_path(found).exists():
        return entry._replace(status="lost")
    entry = entry._replace(source_sha256=uploads.source_hash(found), build_sha256=found.build_hash)
    return entry if found.status == "queued" else entry._replace(status="open" if is_open else "frozen")


def _frozen_version(uploads: VersionStore, one: BotVersion) -> FrozenVersion:
    return FrozenVersion(
        team=one.name,
        version=one.version,
        source_sha256=uploads.source_hash(one),
        build_sha256=one.build_hash or "",
    )


def _check_extensions(extensions: Sequence[DeadlineReport]) -> None:
    if running := [one for one in extensions if not one.passed]:
        raise BadInput(
            f"an extension is still running for {listed_names([one.team or '' for one in running])}, "
            f"until {running[-1]}; wait, end it, or leave the team out with {parameter('without')}"
        )


def _check_certain(entered: Sequence[Entry], opening: Opening) -> None:
    if building := [one.team for one in entered if one.status == "building"]:
        raise BadInput(
            f"an upload from before the deadline is still to be built for {listed_names(building)}; "
            f"let the server finish, or leave the team out with {parameter('without')}"
        )
    if lost := [one.team for one in entered if one.status == "lost"]:
        raise BadInput(
            f"the frozen version of {listed_names(lost)} was deleted or can no longer be built; give "
            f"the team an extension to upload it again, or leave it out with {parameter('without')}"
        )
    if len(entered) < opening.seats:
        raise BadInput(
            f"{len(entered)} of the {opening.seats} teams that a table needs have a frozen upload; "
            "to let connected bots play, lift the deadline"
        )


def listed_names(teams: Sequence[str]) -> str:
    more = len(teams) - NAMES_SHOWN
    return ", ".join(teams[:NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
