"""From a recording to its turns, and from turns to a replay."""

from tests.rules.halite1.boards import LUCK
from turnyard_rules.halite1 import GAME
from turnyard_rules.turns import PlayedTurn


def played_through(recording):
    (first, *later), scenario = recording.plays, recording.scenario
    state = GAME.opening(scenario.settings, scenario.map)
    turns = [PlayedTurn(state, first, GAME.set_up(state, [play.fault for play in first], LUCK))]
    for plays in later:
        state = turns[-1].step.state
        turns.append(PlayedTurn(state, plays, GAME.step(state, plays, LUCK)))
    return turns


def exported(turns, names):
    return GAME.replay_format.write(turns, names, GAME.outcome(turns[-1].step.state)).decode()
