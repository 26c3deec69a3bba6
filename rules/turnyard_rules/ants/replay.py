"""The contest's JSON replay. Bots never need its reader or writer, so those load on first use."""

import re
from collections.abc import Iterable, Sequence

from turnyard_rules.ants.chance import Chance
from turnyard_rules.ants.state import State
from turnyard_rules.replays import Recording, ReplayFormat, Scenario
from turnyard_rules.turns import Outcome, PlayedTurn


class Replays(ReplayFormat[State, Chance]):
    suffix = ".replay"

    def recognises(self, text: str) -> bool:
        return re.search(r'"challenge"\s*:\s*"ants"', text) is not None

    def read_scenario(self, text: str) -> Scenario[Chance]:
        from turnyard_rules.ants import replay_file, replay_import

        return replay_import.scenario_of(replay_file.parse(text))

    def read(self, text: str) -> Recording[Chance]:
        from turnyard_rules.ants import replay_file, replay_import

        return replay_import.recording_of(replay_file.parse(text))

    def write(
        self, turns: Iterable[PlayedTurn[State, Chance]], names: Sequence[str], outcome: Outcome
    ) -> bytes:
        from turnyard_rules.ants import replay_export

        return replay_export.write_replay(turns, names, outcome)
