import json
import sys
import zipfile
from pathlib import Path

import pytest

from tests.ladder.results import MARCH_MS, Folder, starting
from tests.support.cli import PATIENT, output_of, python_command, refusal_of, serving, wait_until
from turnyard_client.players.launch import parse_bot
from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput
from turnyard_rules.match.events import Stake
from turnyard_rules.planetwars import GAME
from turnyard_server.cli.config import load_config
from turnyard_server.cli.roster import read_roster
from turnyard_server.cli.serve import _policy
from turnyard_server.ladder.labels import version_of
from turnyard_server.ladder.standings import read_moment

SEASON = [("ada", "bob"), ("Zoë", "ada"), ("bob", "Zoë"), ("ada", "Zoë"), ("ada", "bob")]


@pytest.fixture
def matches(folder):
    return [folder.play(*teams, day=day) for day, teams in enumerate(SEASON)]


@pytest.fixture
def table(capfd):
    return lambda *words: json.loads(output_of(capfd, "standings", *words, "--json").out)["standings"]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def test_a_deleted_damaged_or_rebuilt_index_gives_the_same_standings(folder, matches, table, capfd):
    output_of(capfd, "contest", "void", matches[1])
    before, index = table(), folder.data / "index.sqlite3"
    assert [row["team"] for row in before] == ["ada", "bob", "Zoë"]
    index.unlink()
    assert table() == before
    index.write_bytes(b"rubbish" * 999)
    assert table() == before
    assert output_of(capfd, "contest", "rebuild").out == "Indexed 5 matches.\n"
    assert table() == before


def test_voiding_gives_the_history_without_the_match_and_can_be_undone(matches, table, capfd, tmp_path):
    without, before = Folder(tmp_path / "without"), table()
    for teams in (SEASON[0], *SEASON[2:]):
        without.play(*teams)
    output_of(capfd, "contest", "void", f"http://host/matches/{matches[1]}?turn=3", "--reason", "power cut")
    assert table() == table(without.data) != before
    output_of(capfd, "contest", "restore", f"turnyard-data/logs/{matches[1]}.jsonl.zst")
    assert table() == before
    made = [json.loads(line) for line in output_of(capfd, "contest", "decisions", "--json").out.splitlines()]
    assert [(one["action"]["type"], one.get("reason")) for one in made] == [
        ("void", "power cut"),
        ("restore", None),
    ]


def test_a_ban_hides_a_team_and_leaves_the_others_ratings(matches, table, capfd):
    before = table()
    output_of(capfd, "contest", "ban", "ADA")
    assert table() == [{**row, "rank": row["rank"] - 1} for row in before[1:]]
    output_of(capfd, "contest", "unban", "ada")
    assert table() == before


def test_export_as_of_a_date(matches, capfd):
    lines = output_of(capfd, "standings", "--as-of", "2026-03-01", "--csv").out.splitlines()
    assert lines[:2] == [
        "rank,team,version,rating,mu,sigma,matches,wins,misses,crashes",
        "1,ada,v1,3.438,27.635,8.066,1,1,0,0",
    ]
    assert output_of(capfd, "standings", "--csv").out.startswith("\ufeffrank")


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("2026-02-28", -1),
        ("2026-03-01T01:00+01:00", 0),
        (" 2026-03-01 00:00:02 utc", 2000),
        ("2026-03-01T00:00Z", 0),
    ],
)
def test_moments(text, ms):
    assert read_moment(text) == MARCH_MS + ms


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("contest void m0 nothing", "there is no finished match 'nothing'"),
        ("contest void", "name some matches"),
        ("contest restore m0", "m0 is not void"),
        ("contest replay --round cup", "TOURNAMENT:NUMBER"),
        ("contest resume", "not paused"),
        ("contest ban adda", "there is no team 'adda'"),
        ("contest pause --data elsewhere", "not a server's data folder"),
        (f"contest pause --reason {'x' * 201}", "at most 200 characters"),
        ("contest bundle turnyard-data/contest.sqlite3", "ends in .zip"),
        ("contest tournament start cup", "there is no tournament 'cup'"),
        ("contest tournament open a/b --game ants", "letters, digits"),
        ("contest tournament open cup --game planetwars --top 3 --seats 4", "invites 3 of the 4"),
        ("standings --as-of 01/02/2026", "is not a date; write 2026-03-01"),
        ("standings missing.zip", "there is no such file"),
        ("standings turnyard-data/logs/m0.jsonl.zst", "not a whole bundle"),
        ("serve --seats 2,x", "a list such as 2,4"),
        ("serve --seats 2-11", "2 to 10 seats"),
        ("serve --fill-after-s 1 --fill-with nobody", "no such house bot"),
        ("serve --game ants --maps nowhere", "no such folder"),
        ("connect 127.0.0.1:1 --game ants", "give a BOT and --name"),
        ("connect 127.0.0.1:1 house:random --game ants --name a --version v/1", "--version"),
        ("connect 127.0.0.1:1 house:random --game ants --name a --seats 3", "--seats is for --room"),
    ],
)
def test_a_mistake_gets_a_sentence_and_records_nothing(folder, capfd, words, complaint):
    folder.play("ada", "bob"), folder.play("cy", "bob")
    assert complaint in refusal_of(capfd, *words.split())
    assert output_of(capfd, "contest", "decisions", "--json").out == ""


def test_an_invitation_tournament_on_its_own_maps(folder, matches, capfd):
    texts = [GAME.write_map(GAME.generate_map(GAME.settings_model(), 2, Dice(seed))) for seed in range(2)]
    write("maps/b/1.txt", texts[1]), write("maps/a.txt", texts[0]), write("maps/README.md", "Secret.")
    cup = ["contest", "tournament"]
    output_of(
        capfd, *cup, "open", "cup", "--game", "planetwars", "--top", 2, "--team", "ZOË", "--maps", "maps"
    )
    assert "0 of the 2 teams" in refusal_of(capfd, *cup, "start", "cup")
    assert "0 of 4" in output_of(capfd, *cup, "start", "cup", "--everyone", "--without", "bob").out
    assert "already started" in refusal_of(capfd, *cup, "start", "cup")
    assert '"maps"' not in output_of(capfd, "contest", "decisions", "--json").out
    with folder.books() as books:
        tournament = books.minutes.rulings().tournament("cup")
    assert (tournament.start.teams, tournament.opening.maps.files) == (("Zoë", "ada"), tuple(texts))
    played = folder.play("ada", "Zoë", stake=Stake(counts_for="tournament", tournament="cup", fixture=2))
    assert "no finished match to replay" in refusal_of(capfd, "contest", "replay", "--round", "cup:1")
    output_of(capfd, "contest", "replay", "--round", "cup:2")
    assert "decide on its repeat" in refusal_of(capfd, "contest", "restore", played)
    output_of(capfd, *cup, "cancel", "cup")
    assert "cup (cancelled)" in output_of(capfd, *cup, "show").out


def test_a_bundle_gives_the_same_standings_and_withholds_maps_still_in_use(folder, matches, table, capfd):
    with folder.books() as books:
        books.minutes.record(starting(["ada", "bob"], game="ants"))
    stakes = [
        Stake(counts_for="ladder"),
        Stake(counts_for="ladder", stock_map=True),
        Stake(counts_for="tournament", tournament="cup", fixture=0),
        Stake(counts_for="nothing"),
    ]
    generated, *_ = (folder.play("ada", "bob", game="ants", stake=stake) for stake in stakes)
    output_of(capfd, "contest", "void", matches[0])
    output_of(capfd, "contest", "bundle", "c.zip")
    with zipfile.ZipFile("c.zip") as bundle:
        assert bundle.namelist()[3:] == [f"logs/{match}.jsonl.zst" for match in (*matches, generated)]
        assert b"secret" not in bundle.read("decisions.jsonl")
    for choice in (["--game", "planetwars"], ["--game", "ants"], ["--tournament", "cup"]):
        assert table("c.zip", *choice) == table(*choice) != []
    assert (
        "logs: 6. Results without their logs, taken on trust: 2."
        in output_of(capfd, "standings", "c.zip", "--game", "ants", "--verify").err
    )
    output_of(capfd, "contest", "bundle", "c.zip", "--all-logs")
    assert output_of(capfd, "standings", "c.zip", "--game", "ants").err.endswith("their logs: 8.\n")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda text: text.replace(b'"rated_ranks":[1,2]', b'"rated_ranks":[2,1]', 1), "disagree"),
        (lambda text: text.partition(b"\n")[2], "leaves out"),
        (lambda text: text.replace(b'"misses":[0,0]', b'"misses":[0]'), "results.jsonl, line 1"),
        (lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n"), None),
    ],
)
def test_a_changed_bundle_is_found_out_but_a_repacked_one_is_read(matches, table, capfd, change, complaint):
    output_of(capfd, "contest", "bundle", "c.zip")
    with zipfile.ZipFile("c.zip") as bundle, zipfile.ZipFile("changed.zip", "w") as changed:
        for name in bundle.namelist():
            changed.writestr(
                f"contest/{name}", (change if name == "results.jsonl" else bytes)(bundle.read(name))
            )
    if complaint:
        assert complaint in refusal_of(capfd, "standings", "changed.zip")
    else:
        assert table("changed.zip") == table()


@pytest.mark.parametrize(
    ("toml", "sizes", "gather_s", "shuffle"),
    [
        ("seats = 4", (4,), 0, True),
        ("seats = [4, 2]", (2, 4), 30, True),
        ('seats = "2-4, 6"\ngather-s = 5', (2, 3, 4, 6), 5, True),
        ("seed = 1", (2,), 30, False),
    ],
)
def test_the_ladders_settings(tmp_path, toml, sizes, gather_s, shuffle):
    policy = _policy(load_config(write(tmp_path / "c.toml", f'game = "planetwars"\n{toml}'), {}, ()))
    assert (policy.sizes, policy.seating.gather_s, policy.seating.shuffle) == (sizes, gather_s, shuffle)


def test_a_version_follows_the_bots_files_and_arguments_but_not_its_place(tmp_path):
    def version(place, helper, *arguments):
        write(tmp_path / place / "helper.py", helper), write(tmp_path / place / "bot.log", place)
        script = write(tmp_path / place / "bot.py", "import helper")
        return version_of(parse_bot(python_command(script, *arguments), GAME))

    assert version("here", "a = 1") == version("there", "a = 1")
    assert len({version("here", "a = 1"), version("here", "a = 2"), version("here", "a = 2", "--bold")}) == 3


def test_a_wrapper_gets_each_teams_words_whole_and_runs_outside_its_folder(tmp_path):
    roster = write(
        tmp_path / "roster.toml", '["a; {folder}"]\nbot = "classic:./bot \'x y\'"\nfolder = "my bot"'
    )
    write(tmp_path / "my bot" / "bot", "")
    (entry,) = read_roster(roster, GAME, python_command("-v", "{folder}:/bot", "--name={team}"))
    assert entry.spec.command == (
        sys.executable,
        "-v",
        f"{tmp_path / 'my bot'}:/bot",
        "--name=a; {folder}",
        "./bot",
        "x y",
    )
    assert (entry.spec.classic, entry.folder) == ("classic", None)


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ("", "1 to 1000 teams"),
        ('bot = "x"', "must be a heading"),
        ('[a]\nbott = "x"', "did you mean bot"),
        ('[a]\nbot = "x"', "there is no folder"),
        ('[a]\nbot = "house:random"\n[A]\nbot = "house:random"', "listed twice"),
    ],
)
def test_a_faulty_roster_is_explained(tmp_path, toml, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_roster(write(tmp_path / "roster.toml", toml), GAME, None)


def test_a_roster_plays_in_parallel_and_one_dead_bot_stops_no_other(folder, table, capfd, tmp_path):
    write("dead/bot.py", "1/0")
    bots = {"ada": "house:greedy", "bob": "house:random", "dead": python_command("bot.py")}
    write("roster.toml", "".join(f"[{name}]\nbot = {json.dumps(bot)}\n" for name, bot in bots.items()))
    with serving(tmp_path, "--game", "planetwars", "--seats", 2, "--set", "max_turns=5", *PATIENT) as server:
        words = ["--roster", "roster.toml", "--game", "planetwars", "--matches", 3, "--parallel", 2, "--json"]
        done = output_of(capfd, "connect", server.address, *words, status=2)
        wait_until(lambda: [row["matches"] for row in table(server.data)] == [3, 3])
    assert len(done.out.splitlines()) == 6
    assert done.err.endswith("these teams stopped early: dead\n")
    assert len({row["version"] for row in table(server.data)}) == 2
