"""OpenSpiel's games, on its own engine."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from random import Random

import pyspiel
import pytest

from tests.support.cli import (
    PATIENT,
    output_of,
    python_command,
    refusal_of,
    serving,
    start,
    turnyard,
    wait_until,
)
from tests.support.matches import entrants, play_house, play_out
from tests.support.recordings import ROOT
from tests.support.sandbox import needs_bubblewrap
from tests.support.uploads import write_folder
from tests.web.sites import UPGRADE, ask, is_told_of_the_match, request
from turnyard_adapters.helper_pool import HelperPool
from turnyard_adapters.openspiel import engine
from turnyard_adapters.openspiel.game import HELPERS, Chance
from turnyard_protocol.model import to_json
from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput, EngineFailed
from turnyard_rules.match import MatchLog
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import OrdersSubmitted
from turnyard_rules.match.feed import messages_for
from turnyard_rules.match.fold import resolve
from turnyard_rules.registry import games_of_family, load_game
from turnyard_rules.turns import Luck
from turnyard_runtime.players.launch import house_bot, house_bot_names
from turnyard_server.lab.game_check import check_game
from turnyard_server.store.files import open_log

RANDOM = ["house:random"] * 2


def spiel(name):
    return load_game(f"openspiel-{name}")


def played(name, actions, *, deal=None, **settings):
    """Play two seats, with the mover's orders for each turn."""
    plan = MatchPlan.standard(spiel(name), **settings)
    plan = replace(plan, scenario=replace(plan.scenario, chance=[Chance(outcomes=deal)] if deal else []))
    return play_out(plan.create(entrants(2), seed=1), lambda match, _: actions[match.turn], len(actions))


def picture(match, seat=None):
    return ["".join(span.text for span in line) for line in match.game.draw(match.state, seat)]


@pytest.mark.slow
def test_every_listed_game_plays_a_random_match_whose_log_verifies():
    logs = {}
    for name in games_of_family("openspiel"):
        game = load_game(name)
        for seats in game.seat_counts:
            game.generate_map(game.settings_model(), seats, Dice(1))
        short = {limit: 60 for limit in ("horizon", "max_moves") if limit in game.settings_model.model_fields}
        history, logs[name] = play_house(game, ["random"] * game.seat_counts[0], **short)
        assert history[-1].outcome.reason == "game_over", name
        assert not any(receipt.rejected for match in history for receipt in match.receipts if receipt), name
        assert "\x1b" not in "".join(shown := picture(history[len(history) // 2])), name
        assert any(shown), name
    HELPERS.close()  # Another process must come to the same positions.
    for name, log in logs.items():
        assert MatchLog(log).verify().outcome, name
    assert len(logs) > 100


@pytest.mark.parametrize(("name", "seats"), [("leduc_poker", 3), ("goofspiel", 4), ("backgammon", 2)])
def test_a_match_is_the_one_that_openspiel_itself_plays(name, seats):
    history, log = play_house(game := spiel(name), ["random"] * seats)
    state = pyspiel.load_game(name, {"players": seats} if seats > 2 else {}).new_initial_state()
    for match in history:
        actions = [match.played.plays[seat].orders.tolist() for seat in range(seats)]
        if len(made := [action for orders in actions for action in orders]) > 1:
            state.apply_actions(made)
        elif made:
            state.apply_action(made[0])
        for outcome in match.played.step.chance.outcomes if match.played.step.chance else ():
            state.apply_action_with_legality_check(outcome)
        for seat in range(seats):
            view = match.view(seat)
            assert list(view.legal_actions) == (state.legal_actions(seat) if seat in match.asked else [])
            if game.fog_of_war:
                assert (view.information_state, view.observation) == (
                    state.information_state_string(seat),
                    None,
                )
            else:
                assert (view.observation, list(view.history)) == (
                    state.observation_string(seat),
                    state.history(),
                )
    assert state.is_terminal()
    assert list(history[-1].outcome.scores) == state.returns()
    HELPERS.close()
    assert MatchLog(log).at(history[-2].turn).view(0) == history[-2].view(0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["leduc_poker", "goofspiel"])
def test_it_keeps_the_laws_of_every_game(name):
    assert check_game(f"openspiel-{name}") == []


def test_chance_follows_openspiels_odds_and_an_impossible_record_is_drawn_again():
    def ends_at_once(seed):
        turn = {"history": [], "actions": [0, 0], "outcomes": [7], "seed": str(seed), "hidden": False}
        return engine.play_turn({"game": "python_iterated_prisoners_dilemma", "parameters": {}, **turn})[
            "terminal"
        ]

    assert 30 < sum(map(ends_at_once, range(400))) < 70  # One in eight.


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("tarok", "samples its chance"),
        ("mfg_garnet", "mean-field"),
        ("2048", "one player"),
        ("efg_game", "needs a file"),
        ("chat_game", "language model"),
        ("misere", "another game"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_with_the_reason(capfd, name, reason):
    assert re.match(
        f"openspiel-{name} cannot be played here: .*{reason}", refusal_of(capfd, "games", f"openspiel-{name}")
    )
    assert f"openspiel-{name}" not in output_of(capfd, "games", "openspiel").out.split()


@pytest.mark.parametrize(
    ("name", "setting", "refusal"),
    [
        ("bargaining", "instances_file=deals.txt", "there is no 'instances_file'"),
        ("colored_trails", "boards_file=boards.txt", "there is no 'boards_file'"),
        ("kuhn_poker", "players=3", "there is no 'players'"),
        ("hanabi", "random_start_player=true", "there is no 'random_start_player'"),
        ("hanabi", "colors=77", "cannot start with these settings and 2 seats: OpenSpiel crashed"),
        ("go", "board_size=20", "supports board size up to 19"),
        ("go", "board_size=4294967305", "less than or equal"),
        ("trade_comm", "num_items=0", "cannot start with these settings"),
        ("lewis_signaling", "num_messages=0", "no player has a legal action"),
        ("blotto", "coins=400", "a position of over 1048576 bytes"),
        ("pathfinding", "grid=a.A", "are for 1 seats, not 2"),
    ],
)
def test_a_setting_reads_no_file_and_crashes_nothing(capfd, name, setting, refusal):
    bots = ["house:random"] * spiel(name).seat_counts[0]
    assert refusal in refusal_of(capfd, "play", f"openspiel-{name}", *bots, "--set", setting)
    assert play_house(spiel("kuhn_poker"), ["random"] * 2).history[-1].outcome


def test_settings_have_openspiels_names_and_reach_workers(capfd):
    output_of(capfd, "play", "openspiel-nim", *RANDOM, "--set", "pile_sizes=5", "--log", "nim.zst")
    assert open_log("nim.zst").board(0, 0).parameters == {"pile_sizes": "5"}
    plan = pickle.loads(pickle.dumps(MatchPlan.standard(spiel("kriegspiel"), **{"50_move_rule": False})))
    match = plan.create(entrants(2), seed=1)
    assert plan.game.briefing(match.state, 0).parameters == {"50_move_rule": False}


def test_an_illegal_action_or_none_becomes_the_first_legal_one():
    history, _ = played("tic_tac_toe", [[4, 5], [4], [], [2**40], [-1]])
    assert history[-1].view(0).history == (4, 0, 1, 2, 3)
    assert [one.reason for one in history[1].receipts[0].rejected] == ["Only the first order counts"]
    assert history[2].receipts[1].rejected[0].reason == "It is not a legal action, so 0 was played"


def test_a_seat_that_crashes_comes_last():
    match = played("matrix_rps", []).history[0]
    none = match.game.idle.orders
    after, _ = resolve(
        match,
        [OrdersSubmitted(seat=0, orders=none, fault="crashed"), OrdersSubmitted(seat=1, orders=none)],
        0,
    )
    assert (after.outcome.ranks, after.outcome.scores, after.outcome.reason) == ((2, 1), (-1, 1), "forfeit")
    assert after.view(1).legal_actions == ()


def test_a_match_goes_on_when_its_helper_has_died():
    match = played("tic_tac_toe", [[4]]).history[-1]
    for helper in HELPERS._idle[os.getpid()]:
        helper.process.kill()
    after = match.game.step(match.state, [match.game.idle] * 2, Luck(Dice(1))).state
    assert after.report["history"] == [4, 0]


def test_a_helper_that_misses_its_deadline_ends_itself():
    script = """if True:
        import time, turnyard_adapters.openspiel.__main__ as helper
        helper.DEADLINE_S, helper.play_turn = 0.05, time.sleep
        helper.main()
    """
    with pytest.raises(EngineFailed, match="too much time"):
        HelperPool("OpenSpiel", [sys.executable, "-c", script], 100).ask(5)


@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker", "universal_poker"])
@pytest.mark.parametrize("seat", [0, 1])
def test_two_deals_that_differ_in_the_other_seats_card_send_the_same_bytes(name, seat):
    def told(other_card):
        deal = (0, other_card) if seat == 0 else (other_card, 0)
        bet_and_fold = [[1 if name == "kuhn_poker" else 2], [0]]
        history, _ = played(name, bet_and_fold, deal=deal)
        assert history[-1].outcome
        opening = MatchPlan.standard(spiel(name)).create(entrants(2), seed=1)
        sent = [
            [to_json(messages_for(match, one)) for match in (opening, *history)] for one in (seat, 1 - seat)
        ]
        return sent[0], [picture(match, seat) for match in history], sent[1]

    first, second = told(1), told(2)
    assert first[:2] == second[:2]
    assert first[2] != second[2]


def test_the_names_of_actions_do_not_tell_where_a_hidden_king_is():
    views = [
        played("dark_chess", [], fen=f"{rank}/8/8/8/8/8/8/R3K3 w - - 0 1").history[0].view(1)
        for rank in ("2k5", "3k4")
    ]
    assert views[0] == views[1]
    assert "Rc1" in views[0].action_names


def test_a_game_in_which_a_setting_hides_information_sends_no_history():
    view = played("goofspiel", [[0]], imp_info=True).history[-1].view(0)
    assert (view.history, view.observation) == (None, None)
    with pytest.raises(BadInput, match="does not know enough"):
        MatchLog(played("goofspiel", []).log).board(0, 0).state()


def test_a_position_is_drawn_with_the_last_actions():
    pawn = pyspiel.load_game("chess").new_initial_state().string_to_action("e4")
    chess = picture(played("chess", [[pawn]]).history[-1])
    assert (chess[0], chess[4], chess[-1]) == ("r n b q k b n r", ". . . . P . . .", "seat 1: e4")
    assert picture(played("kuhn_poker", [], deal=(2, 0)).history[0]) == ["2 0", "", "chance: Deal:2, Deal:0"]


def test_a_fork_and_a_rematch_keep_the_deal(capfd):
    output_of(capfd, "play", "openspiel-hearts", *RANDOM * 2, "--log", "first.zst")
    output_of(capfd, "play", "openspiel-hearts", *RANDOM * 2, "--rematch", "first.zst", "--log", "again.zst")
    output_of(capfd, "fork", "first.zst", "--turn", 30, *RANDOM * 2, "--log", "fork.zst")
    first, again, fork = map(open_log, ("first.zst", "again.zst", "fork.zst"))
    assert (again.at(0).view(2), fork.at(30).view(2)) == (first.at(0).view(2), first.at(30).view(2))
    assert fork.verify().outcome.reason == "game_over"


@pytest.mark.parametrize("name", ["tic_tac_toe", "python_tic_tac_toe"])
def test_mcts_finds_the_only_move_that_wins(name):
    bot = house_bot(spiel(name), "mcts")()
    bot.random = Random(1)
    assert bot.play(MatchLog(played(name, [[0], [3], [1], [4], [8]]).log).board(1, 5)) == [5]


def test_mcts_without_time_still_gives_a_legal_action():
    bot, board = house_bot(spiel("go"), "mcts")(), MatchLog(played("go", []).log).board(0, 0)
    for left_s in (-1, 1e-4):
        bot.random, bot.deadline = Random(1), time.perf_counter() + left_s
        assert bot.play(board)[0] in board.legal_actions


def test_mcts_is_offered_only_where_it_sees_all_and_seats_take_turns():
    offered = [house_bot_names(spiel(name)) for name in ("backgammon", "kuhn_poker", "oshi_zumo")]
    assert offered == [["mcts", "random"], ["random"], ["random"]]


def test_the_manuals_bot_plays(capfd):
    manual = (ROOT / "docs" / "games" / "openspiel.md").read_text(encoding="utf-8")
    Path("bot.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1])
    words = ["play", "openspiel-connect_four", python_command("bot.py"), "house:random", *PATIENT]
    result = json.loads(output_of(capfd, *words, "--seed", 1, "--json").out)
    assert (result["ranks"], result["reason"]) == ([1, 2], "game_over")


def test_without_the_extra_nothing_imports_it_and_asking_says_what_to_install():
    script = """if True:
        import sys
        from turnyard_server.cli import main
        assert main(["games"]) == 0
        assert main(["play", "planetwars", "house:random", "house:random", "--no-clock"]) == 0
        assert not [name for name in sys.modules if "spiel" in name]
        sys.modules["pyspiel"] = None
        assert main(["games", "openspiel"]) == main(["games", "openspiel-chess"]) == 2
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "`turnyard games openspiel` lists more" in done.stdout
    advice = 'turnyard: the openspiel games need pyspiel; to get it: pip install "turnyard[openspiel]"\n'
    assert (done.stderr, done.returncode) == (advice * 2, 0)


CALLER = """
import pathlib, time
from turnyard_client import Bot

class Caller(Bot):
    game = "openspiel-leduc_poker"

    def play(self, board):
        while board.turn == 2 and not pathlib.Path("go on").exists():
            pathlib.Path("halfway").write_text(board.information_state)
            time.sleep(0.02)
        return [board.legal_actions[board.action_names.index("Call")]]

Caller.run()
"""


@pytest.mark.slow
def test_hosted_poker_is_hidden_from_spectators_and_outlives_kill_9(tmp_path):
    def seen(server, match):
        """Return the statuses of the match's page and API, and whether its WebSocket tells anything."""
        api = f"/api/matches/{match}"
        paths = [f"/matches/{match}", api, f"{api}/frames", f"{api}/timeline", f"{api}/log"]
        with request(int(server.site.rstrip("/").rpartition(":")[2]), f"{api}/live", UPGRADE) as link:
            return {ask(server.site.rstrip("/") + path).status for path in paths}, is_told_of_the_match(link)

    Path("bot.py").write_text(CALLER)
    options = ["--game", "openspiel-leduc_poker"]
    with serving(tmp_path, *options, *PATIENT) as first:
        join = ["connect", first.address, python_command("bot.py"), *options, "--matches", 1, "--json"]
        bots = [start(tmp_path, *join, "--name", name) for name in ("ada", "bob")]
        wait_until(Path("halfway").exists)
        site = first.site.rstrip("/")
        (running,) = ask(f"{site}/api/lobby").json["running"]
        assert seen(first, running["id"]) == ({403}, False)
        assert not re.search("Private|Cards|Deal", ask(f"{site}/").text + ask(f"{site}/api/lobby").text)
        first.stop(signal.SIGKILL)
    with serving(tmp_path, *options, *PATIENT, port=first.port) as second:
        assert seen(second, running["id"]) == ({403}, False)
        Path("go on").touch()
        results = [json.loads(bot.communicate(timeout=240)[0]) for bot in bots]
        wait_until(lambda: seen(second, running["id"]) == ({200}, True))
        assert "Cards" in ask(f"{second.site.rstrip('/')}/api/matches/{running['id']}/frames").text
    assert [(result["turns"], result["reason"]) for result in results] == [(4, "game_over")] * 2
    assert [event["turn"] for event in second.events() if event["event"] == "match resumed"] == [2]
    (log,) = (second.data / "logs").iterdir()
    assert open_log(log).verify().outcome


@pytest.mark.slow
@needs_bubblewrap
def test_uploaded_bots_play_a_hosted_game_whose_rules_the_site_serves(tmp_path):
    write_folder(tmp_path, {"bot/go on": "", "bot/bot.py": CALLER})
    options = ["--game", "openspiel-leduc_poker"]
    with serving(tmp_path, "--submissions", "--fill-with=none", *options, *PATIENT) as server:
        assert 'href="/rules/openspiel-leduc_poker"' in ask(f"{server.site}/connect").text
        assert "information_state" in ask(f"{server.site}/rules/openspiel-leduc_poker").text
        assert ask(f"{server.site}/rules/openspiel-chess").status == 404
        for name in ("ada", "bob"):
            turnyard(tmp_path, "submit", server.site, "bot", "--name", name, *options)
        log = wait_until(lambda: sorted(server.data.glob("logs/*.zst")))[0]
    assert open_log(log).verify().outcome.reason == "game_over"
