"""What an organiser can decide. With the logs, these are all that the standings depend on."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.messages import Count, Detail, Identifier, Name, Version
from turnyard_protocol.model import ClosedModel
from turnyard_rules.match.events import UnixMs

ROUNDS_MAX = 1000

Format: TypeAlias = Literal["round-robin", "swiss", "knockout"]
Rounds = Annotated[int, Field(ge=1, le=ROUNDS_MAX)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Pause(ClosedModel):
    type: Literal["pause", "resume"]


class Verdict(ClosedModel):
    """A void match does not count. One to be replayed is void, and its teams meet again."""

    type: Literal["void", "restore", "replay"]
    match: Identifier


class Ban(ClosedModel):
    type: Literal["ban", "unban"]
    team: Name


class Deadline(ClosedModel):
    """From `due_ms` on, a team cannot change its bot. With `team`, it is that team's extension."""

    type: Literal["deadline"] = "deadline"
    due_ms: UnixMs | None
    """None takes back the deadline, or the extension."""
    zone: Annotated[str, Field(max_length=64)]
    """The time zone in which it was stated, and is shown."""
    team: Name | None = None


class FrozenVersion(ClosedModel):
    """The upload with which a team plays a whole tournament."""

    team: Name
    version: Version
    source_sha256: Sha256
    build_sha256: Sha256


class Maps(ClosedModel):
    """Where a tournament's maps come from. This is never published."""

    seed: str
    files: tuple[str, ...] = ()
    """The texts of map files, used in turn. Without any, maps are generated."""


class Opening(ClosedModel):
    type: Literal["open"] = "open"
    tournament: Identifier
    game: Identifier
    seats: Annotated[int, Field(ge=SEATS_MIN, le=SEATS_MAX)]
    rounds: Rounds | None = None
    """In a knockout, the maps of each tie. None leaves a Swiss's to the size of its field."""
    no_show_s: Annotated[int, Field(ge=1, le=7 * 24 * 3600)]
    invited: tuple[Name, ...] | None = None
    """None lets any team check in."""
    maps: Maps | None = None
    format: Format | None = None
    """None is a round robin, which release 0.1 can then still read."""
    seeded_from: Identifier | None = None
    """The tournament whose standings give the seeds, in place of the ladder."""


class CheckIn(ClosedModel):
    """The server records this one, on seeing the team connected."""

    type: Literal["check_in"] = "check_in"
    tournament: Identifier
    team: Name


class Start(ClosedModel):
    type: Literal["start"] = "start"
    tournament: Identifier
    teams: tuple[Name, ...]
    """In a Swiss or a knockout, the best seed first."""
    schedule: tuple[tuple[tuple[Count, ...], ...], ...]
    """For each round of a round robin, its tables, as places in `teams`."""
    rounds: Rounds | None = None
    """Of a Swiss."""
    versions: tuple[FrozenVersion, ...] | None = None
    """Of the teams that play with an upload."""


class Pairing(ClosedModel):
    """The next round of a Swiss or a knockout. The server records it once it has all earlier results."""

    type: Literal["pair"] = "pair"
    tournament: Identifier
    round: Rounds
    tables: Annotated[tuple[tuple[Count, ...], ...], Field(min_length=1)]
    """As places in the `teams` of its `Start`."""
    byes: tuple[Count, ...] = ()
    decider: bool = False
    """Whether it is one more map for the level ties of a knockout's round."""


class Redraw(ClosedModel):
    """Takes back the pairings from this round on. Their matches no longer count."""

    type: Literal["redraw"] = "redraw"
    tournament: Identifier
    round: Rounds


class Cancellation(ClosedModel):
    type: Literal["cancel"] = "cancel"
    tournament: Identifier


Action: TypeAlias = (
    Pause | Verdict | Ban | Deadline | Opening | CheckIn | Start | Pairing | Redraw | Cancellation
)


class Decision(ClosedModel):
    at_ms: UnixMs
    action: Annotated[Action, Field(discriminator="type")]
    reason: Detail | None = None

    def published(self) -> "Decision":
        if isinstance(self.action, Opening):
            return self.model_copy(update={"action": self.action.model_copy(update={"maps": None})})
        if isinstance(self.action, Start) and not self.action.versions:  # Release 0.1 refuses an empty list.
            return self.model_copy(update={"action": self.action.model_copy(update={"versions": None})})
        return self

    @property
    def subject(self) -> str:
        """What it is about, in a few words."""
        fields = dict(self.action)
        if isinstance(self.action, Pairing | Redraw):
            return f"{self.action.tournament}: round {self.action.round}"
        return ": ".join(fields[name] for name in ("tournament", "match", "team") if fields.get(name))
