"""A match as test vectors for a simulator in another language. docs/forward-model.md has the format."""

from collections.abc import Iterator

from turnyard_protocol.model import to_json
from turnyard_rules.match.log import MatchLog
from turnyard_rules.match.states import state_fields

VECTORS_VERSION = 1


def vector_lines(log: MatchLog) -> Iterator[bytes]:
    """Yield a line with all that never changes, and then a line for each turn that stands by itself."""
    header = {
        "turnyard_vectors": VECTORS_VERSION,
        "game": log.game.name,
        "rules": log.game.rules_version,
        "match": log.created.match,
        "order_columns": log.game.dialect.order_columns,
        "settings": log.created.settings,
        "map": log.created.map,
    }
    yield to_json(header, newline=True)
    for match in log.replay():
        if match.played and not match.at_start:
            vector = {
                "turn": match.turn,
                "state": state_fields(match.played.before),
                "orders": [play.orders for play in match.played.plays],
                "faults": [play.fault for play in match.played.plays],
                "chance": match.played.step.chance,
                "next_state": state_fields(match.state),
                "outcome": log.game.outcome(match.state),
            }
            yield to_json(vector, newline=True)
