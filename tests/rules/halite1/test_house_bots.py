import pytest

from tests.support.matches import play_house
from turnyard_rules.halite1 import GAME


@pytest.mark.parametrize("seats", [2, 5, 10])
def test_house_bots_give_only_legal_orders(seats):
    history = play_house(GAME, (["greedy", "random"] * 5)[:seats], dimensions=15).history
    assert not any(rejected for match in history for rejected in match.played.step.rejected)
    assert any(len(match.played.plays[0].orders) for match in history)


@pytest.mark.parametrize("seed", range(4))
def test_greedy_beats_random(seed):
    assert play_house(GAME, ["greedy", "random"], seed=seed, dimensions=20).history[-1].outcome.ranks == (
        1,
        2,
    )
