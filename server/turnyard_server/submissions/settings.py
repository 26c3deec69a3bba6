"""What an organiser may adjust about uploaded bots: the `[submissions]` table of the config file."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from turnyard_protocol.limits import Positive
from turnyard_protocol.model import ClosedModel
from turnyard_server.submissions.recipes import Language, read_languages


class SubmissionSettings(ClosedModel):
    """Every limit on an upload, a build and a bot in play. It travels to the runners with each job."""

    model_config = ConfigDict(strict=False)  # So that a string can be a path.

    upload_mib: Positive = 100
    unpacked_mib: Positive = 500
    """Of an upload, and again of what its build leaves."""
    files: Positive = 20_000
    uploads_per_hour: Positive = 20
    """For each team."""
    team_mib: Positive = 1024
    """What one team's uploads and builds may take on the server's disk."""

    build_s: Positive = 600
    build_memory_mib: Positive = 4096
    build_scratch_mib: Positive = 2048

    cores: Positive = 1
    """For each bot in play."""
    memory_mib: Positive = 1024
    threads: Positive = 256
    scratch_mib: Positive = 64
    output_mib: Positive = 64
    """Standard error in one match. Only its first MiB and its end are kept."""

    readable: tuple[Path, ...] = ()
    """More folders that bots and builds may read, such as a toolchain under /opt."""
    wrapper: tuple[str, ...] = ()
    """A command that goes before the sandbox, such as `systemd-run` for hard caps."""
    languages: Annotated[dict[str, Language], BeforeValidator(read_languages)] = Field(default_factory=dict)
    """More languages, or changes to the usual ones. Given a TOML file's path, it holds what the file says."""

    challenges_per_hour: Positive = 10
    """For each team."""
    placement_matches: Positive = 10
    """A new version goes first on the ladder until it has played so many."""
    matches_per_day: Positive | None = None
    """Of the ladder's matches that need a runner."""
    logs_mib: Positive | None = None
    """Once logs and bots' output take this much, uploaded bots get no ladder matches or challenges."""
