"""A milestone as the organiser writes it: one `[[milestones]]` table of the config file."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictInt

from turnyard_protocol.messages import name_key, printable
from turnyard_protocol.model import ClosedModel
from turnyard_rules.errors import BadInput, error_context, quoted
from turnyard_server.referee.match_options import unquoted
from turnyard_server.store.accounts import is_house
from turnyard_server.store.toml_files import with_plain_keys

MILESTONES_MAX, MATCHES_MAX = 50, 200

Shown: TypeAlias = Literal["matches", "output", "results"]
"""What a team sees of its matches: all, its bot's output and the results, or only the results."""


def _one_line(text: str) -> str:
    if not (line := printable(" ".join(text.split()))):
        raise ValueError("It must not be empty")
    return line


def _plain_word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Whole = Annotated[StrictInt, BeforeValidator(unquoted)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False), BeforeValidator(unquoted)]


class MilestoneSettings(ClosedModel):
    """docs/grades.md describes the keys."""

    model_config = ConfigDict(strict=False)  # So that a string can be a path.

    name: Annotated[str, Field(max_length=60), AfterValidator(_one_line)]
    opponent: Annotated[str, Field(min_length=1)]
    """A house bot, or the path of a bot's folder."""
    wins: Annotated[Number, Field(gt=0)]
    maps: Path | None = None
    matches: Annotated[Whole, Field(ge=1, le=MATCHES_MAX)] | None = None
    points: Annotated[Number, Field(ge=0, le=100_000)] = 1
    draw: Annotated[Number, Field(ge=0, le=1)] = 0
    seats: Whole | None = None
    seed: Whole = 0
    show: Annotated[Shown | None, BeforeValidator(_plain_word)] = None


def read_milestones(tables: object, folder: Path, outer_keys: Collection[str]) -> list[MilestoneSettings]:
    """Read the tables of a config file that is in `folder`, and whose own keys are `outer_keys`."""
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise BadInput("begin each milestone with the line [[milestones]], in double brackets")
    if len(tables) > MILESTONES_MAX:
        raise BadInput(f"there may be {MILESTONES_MAX} milestones at most")
    by_name: dict[str, MilestoneSettings] = {}
    for number, table in enumerate(tables, start=1):
        with error_context(f"milestone {number}"):
            milestone = _read_table(table, folder, outer_keys)
            if by_name.setdefault(name_key(milestone.name), milestone) is not milestone:
                raise BadInput(f"an earlier one is called {quoted(milestone.name)} too; rename one")
    return list(by_name.values())


def _read_table(table: dict[str, Any], folder: Path, outer_keys: Collection[str]) -> MilestoneSettings:
    known = list(MilestoneSettings.model_fields)
    if astray := [name for name in table if name in outer_keys and name not in known]:
        raise BadInput(f"{astray[0]} is not a key of a milestone; move its line above [[milestones]]")
    table = with_plain_keys(table, known)
    if missing := [name for name in ("name", "opponent", "wins") if table.get(name, "") == ""]:
        raise BadInput(f"it needs the key {missing[0]}, with a value")
    if isinstance(maps := table.get("maps"), int):
        raise BadInput(f"maps names a folder; for generated maps, write matches = {maps}")
    for key in ("opponent", "maps"):
        if isinstance(text := table.get(key), str):
            table[key] = _resolved(key, text.strip(), folder)
    return MilestoneSettings(**table)


def _resolved(key: str, text: str, folder: Path) -> str:
    if not text:  # It would stand for the config file's own folder.
        raise BadInput(f"{key} is empty; give it a value")
    if key == "opponent" and is_house(text):
        return name_key(text)
    return str(folder / os.path.expanduser(text))  # noqa: PTH111 - Path's own raises for an unknown user.
