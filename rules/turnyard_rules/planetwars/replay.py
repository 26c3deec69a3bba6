"""The contest's replay, the playback string. Reading and writing load on first use, as bots need neither."""

import re
from collections.abc import Iterable, Sequence

from turnyard_rules.planetwars.chance import Chance
from turnyard_rules.planetwars.state import State
from turnyard_rules.replays import Recording, ReplayFormat, Scenario
from turnyard_rules.turns import Outcome, PlayedTurn

PAGE_KEY = "playback_string"

_FIRST_PLANET = re.compile(r"\s*(?:[-+.0-9eE]{1,400},){4}[-+0-9]{1,20}[:|]")


class Replays(ReplayFormat[State, Chance | None]):
    suffix = ".playback"

    def recognises(self, text: str) -> bool:
        return is_page(text) or _FIRST_PLANET.match(text) is not None

    def read_scenario(self, text: str) -> Scenario[Chance | None]:
        from turnyard_rules.planetwars.replay_file import read_playback
        from turnyard_rules.planetwars.replay_import import scenario_of

        return scenario_of(read_playback(text))

    def read(self, text: str) -> Recording[Chance | None]:
        from turnyard_rules.planetwars.replay_file import read_playback
        from turnyard_rules.planetwars.replay_import import recording_of

        return recording_of(read_playback(text))

    def write(
        self, turns: Iterable[PlayedTurn[State, Chance | None]], names: Sequence[str], outcome: Outcome
    ) -> bytes:
        from turnyard_rules.planetwars.replay_export import write_replay

        return write_replay(turns)


def is_page(text: str) -> bool:
    """Say whether this is one of the contest site's pages of `key=value` lines."""
    return text.startswith(f"{PAGE_KEY}=") or f"\n{PAGE_KEY}=" in text
