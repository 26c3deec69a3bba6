"""The Ants veteran, in drawn positions: `a` is its ant and `0` its hill, `b` and `1` the enemy's."""

from random import Random

import numpy as np
import pytest

from tests.rules.ants.colonies import drawn_map, opening, set_up
from tests.support.matches import entrants, play_house, play_out, quick_settings
from turnyard_client.house.ants.veteran import Veteran
from turnyard_client.house.ants.veteran.traffic import settle
from turnyard_rules.ants import GAME
from turnyard_rules.dice import Dice
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.turns import Luck, Play


class Seat:
    """A veteran with what it has learnt, which must give only legal orders."""

    def __init__(self, seat=0):
        self.seat, self.board, self.bot = seat, None, Veteran()
        self.bot.random = Random(seat)

    def orders(self, state):
        view = GAME.view(state, self.seat)
        self.board = board = GAME.learn(GAME.briefing(state, self.seat), self.board, view)
        self.bot.notes = []
        orders = self.bot.play(board)
        going = {(row, col): board.exits((row, col))[way] for row, col, way in orders}
        assert len(going) == len(orders)
        assert set(going) <= set(board.my_ants)
        self.ends = {going.get(ant, ant) for ant in board.my_ants}
        assert len(self.ends) == len(board.my_ants)
        assert len(self.bot.notes) <= 48
        return orders

    def noted(self, text):
        return {(note.y, note.x) for note in self.bot.notes if note.text == text}


class Scene(Seat):
    """A picture in open land, with hills and an ant for each side walled in far away."""

    def __init__(self, picture, **settings):
        super().__init__()
        lines = picture.split()
        lines += ["."] * (24 - len(lines)) + ["%" * 40, "%0%" + "%" * 17 + "%B%", "%" * 40]
        if "0" in picture:
            lines[-2] = lines[-2].replace("0", "%")
        game_map = drawn_map(" ".join(lines), rows=40, cols=40)
        self.state = set_up(opening(game_map, scenario=True, food="none", **settings)).state

    def play(self, turns=1, enemy=()):
        for _ in range(turns):
            orders = [self.orders(self.state), enemy]
            plays = [Play(np.array(rows, np.int64).reshape(-1, 3), None) for rows in orders]
            self.state = GAME.step(self.state, plays, Luck(Dice(1), None)).state
        return self

    @property
    def summary(self):
        return self.bot.notes[0].text

    @property
    def ant_counts(self):
        return np.bincount(self.state.ant_seats, minlength=2).tolist()


def test_each_food_gets_one_ant_though_both_are_nearest_to_the_same():
    scene = Scene("*..aa.....*").play()
    assert scene.noted("Fetch this food") == {(0, 0), (0, 10)}
    assert scene.ends == {(0, 2), (0, 5)}


def test_one_food_does_not_draw_a_second_ant():
    assert Scene("*..aa").play().summary == "1 gathering, 1 exploring"


def test_food_is_remembered_while_a_detour_hides_it():
    scene = Scene("%%%%%%%%% %a%*%%%%% %.%.%%%%% %.%.%%%%% %...%%%%% %%%%%%%%%", viewradius2=4).play(3)
    assert not scene.board.food
    assert scene.noted("Fetch this food") == {(1, 3)}
    assert len(scene.play(4).state.food) == 0
    assert not scene.play().noted("Fetch this food")


def test_a_hill_comes_before_food():
    scene = Scene("*..a....1").play(5)
    assert scene.state.scores[0] == 1 + 2


def test_an_intruder_is_met_halfway_even_with_food_at_hand():
    scene = Scene("0.......b . ...a..*").play()
    assert scene.noted("Stop an intruder here") == {(0, 4)}
    assert scene.summary == "1 defending"


def test_a_lone_defender_gives_its_life_for_the_hill():
    scene = Scene("0.a..b").play(enemy=[(0, 5, 3)])
    assert sorted(scene.state.dead_seats) == [0, 1]


@pytest.mark.parametrize(("ants", "watching"), [(11, False), (12, True)])
def test_only_a_large_colony_keeps_a_sentinel(ants, watching):
    scene = Scene(". .0" + "a" * ants).play(6)
    assert ("1 on watch" in scene.summary) == watching
    assert bool(scene.ends & {(0, 1), (1, 0), (1, 2), (2, 1)}) == watching
    assert (1, 1) not in scene.ends


@pytest.mark.parametrize("way", range(4))
def test_a_lone_ant_in_the_field_refuses_a_trade(way):
    assert len(Scene("...a..b").play(enemy=[(0, 6, way)]).state.dead_seats) == 0


def test_an_outnumbered_ant_gives_ground():
    assert Scene("......b ...a..b ......b").play().ends == {(1, 2)}


def test_a_line_closes_in_and_kills_without_loss():
    assert Scene("a a...b a").play(8).ant_counts == [3, 1]


def test_an_enemy_that_never_moves_does_not_scare_an_ant_from_food():
    scene = Scene("a...*.b").play(3)
    assert len(scene.state.food) == 1
    assert len(scene.play(6).state.food) == 0
    assert scene.ant_counts == [2, 2]  # Nobody died, and the food became an ant.


def test_scouts_part_ways():
    scene = Scene("aa").play(8)
    assert scene.board.distance2(*scene.ends) > 100


def test_a_crowd_marches_on_a_known_hill():
    scene = Scene("%%%%%%%%%%%%%%%% %aaa...........% %%%%%%%%%%%%%%.% %1.............% %%%%%%%%%%%%%%%%")
    assert scene.play(30).state.scores[0] == 1 + 2


def test_ants_that_water_has_parted_all_get_a_job():
    scene = Scene("%%%%%%% %a.%.a% %%%%%%%").play(2)
    assert scene.summary == "2 marching"


def test_an_ant_with_nowhere_to_go_keeps_its_square():
    assert settle({1: [2, 0, 1], 3: [4, 3], 2: [4, 2]}) == {1: 0, 2: 2, 3: 4}


@pytest.mark.parametrize(("seats", "turns", "rows", "cols"), [(2, 80, 36, 60), (10, 25, 60, 80)])
def test_orders_are_legal_through_a_match_with_battles(seats, turns, rows, cols):
    settings = {"turns": turns, "map_style": "random_walk", "map_rows": rows, "map_cols": cols}
    match = MatchPlan.standard(GAME, food_start=20, **settings).create(entrants(seats), seed=1)
    players = [Seat(seat) for seat in range(seats)]
    played = play_out(match, lambda match, seat: players[seat].orders(match.state))
    assert any(len(match.state.dead_seats) for match in played.history)


def test_a_seed_repeats_the_match():
    first, second = (play_house(GAME, ["veteran"] * 2, **quick_settings("ants", 30)) for _ in range(2))
    assert first.log == second.log


def test_it_beats_greedy():
    scores = play_house(GAME, ["veteran", "greedy"], **quick_settings("ants", 300)).history[-1].state.scores
    assert scores[0] > scores[1]
