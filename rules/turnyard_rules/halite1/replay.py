"""The contest's `.hlt` replays."""

import re
from collections.abc import Iterable, Sequence

from turnyard_rules.halite1.replay_export import write_replay
from turnyard_rules.halite1.replay_file import ReplayFile
from turnyard_rules.halite1.replay_import import read_recording, read_scenario
from turnyard_rules.halite1.state import State
from turnyard_rules.replays import Recording, ReplayFormat, Scenario
from turnyard_rules.turns import Outcome, PlayedTurn

# Either is enough, so that a file that was cut short is still known for what it is.
_SIGNS = (re.compile(r'"frames"\s*:\s*\[\s*\['), re.compile(r'"productions"\s*:'))


class Hlt(ReplayFormat[State, None]):
    suffix = ".hlt"

    def recognises(self, text: str) -> bool:
        return any(sign.search(text) for sign in _SIGNS)

    def read_scenario(self, text: str) -> Scenario[None]:
        return read_scenario(ReplayFile(text))

    def read(self, text: str) -> Recording[None]:
        return read_recording(ReplayFile(text))

    def write(
        self, turns: Iterable[PlayedTurn[State, None]], names: Sequence[str], outcome: Outcome
    ) -> bytes:
        return write_replay(turns, names)
