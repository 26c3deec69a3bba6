import sys
from dataclasses import replace

import pytest
from pydantic import ValidationError

from tests.support.uploads import CLASSIC_BOT, PYTHON_BOT, SHELL_BOT, files_in, zip_of
from turnyard_protocol.model import to_json
from turnyard_rules.errors import WorkerLost
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.registry import load_game
from turnyard_server.starter.kits import KITS
from turnyard_server.submissions import trial
from turnyard_server.submissions.archives import read_upload
from turnyard_server.submissions.building import Program, build
from turnyard_server.submissions.languages import installed_toolchains
from turnyard_server.submissions.sandbox import Sandbox
from turnyard_server.submissions.settings import SubmissionSettings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The sandbox needs Linux.")

PLANET_WARS = MatchPlan.standard(load_game("planetwars"))

CPP_BOT = {
    "MyBot.cpp": '#include "lib/play.h"\nint main() { play(); }',
    "RandomBot.cpp": "int main() { return 1; }",
    "lib/play.h": "void play();",
    "lib/play.cpp": """
        #include <stdio.h>
        void play() {
            for (char line[200]; fgets(line, 200, stdin);) if (line[0] == 'g') puts("go"), fflush(stdout);
        }""",
}
JAVA_BOT = """\ufeffpackage ada;
    public class MyBot {
        public static void main(String[] arguments) {
            for (var in = new java.util.Scanner(System.in); in.hasNextLine();)
                if (in.nextLine().equals("go")) System.out.println("go");
        }
    }"""
OLD_JAVASCRIPT_BOT = """
    require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
        if (line === "go") console.log("go"), process.stdout.flush();
    });"""


@pytest.fixture
def built(tmp_path):
    async def build_files(files, plan=PLANET_WARS, /, **limits):
        settings = SubmissionSettings(**limits)
        source = read_upload(zip_of(files), settings)
        try:
            return await build(source.archive, plan, Sandbox(settings), tmp_path)
        finally:
            assert not list(tmp_path.iterdir())

    return build_files


def with_build(script, **files):
    return {"bot.sh": SHELL_BOT, "turnyard.toml": f"run = './bot.sh'\nbuild = '''{script}'''", **files}


async def test_a_one_file_python_bot_passes(built):
    result = await built({"my_bot.py": PYTHON_BOT})
    assert result.program == Program(command="{python} my_bot.py", language="Python"), result.log
    assert "Running python my_bot.py\n" in result.log
    assert Program.model_validate_json(to_json(result.program)) == result.program
    assert files_in(result.archive) == {"my_bot.py": PYTHON_BOT.encode()}
    assert result.log.endswith("the bot played 10 turns of Planet Wars.\n")


@pytest.mark.parametrize("game", ["planetwars", "ants"])
async def test_a_classic_bot_that_keeps_a_log_beside_itself_passes(built, game):
    bot = f"open('bot-0.log', 'w').write('started')\n{CLASSIC_BOT}"
    result = await built({"MyBot.py": bot}, MatchPlan.standard(load_game(game)))
    assert result.program.classic == "classic", result.log
    assert list(files_in(result.archive)) == ["MyBot.py"]


async def test_a_json_bot_that_prints_before_its_hello_is_not_taken_for_a_classic_one(built):
    result = await built({"bot.py": f"print('loading', flush=True)\n{PYTHON_BOT}"})
    assert result.program.classic is None, result.log
    assert "debugging text belongs on standard error" in result.log


async def test_a_script_from_windows_plays_the_protocol_that_its_author_names(built):
    manifest = 'run = "classic-duel:./bot.sh 2> /dev/null"'
    result = await built({"bot/bot.sh": SHELL_BOT.replace("\n", "\r\n"), "bot/turnyard.toml": manifest})
    assert result.program == Program(command="./bot.sh 2> /dev/null", classic="classic-duel"), result.log


async def test_the_trial_has_the_maps_seats_and_needs_no_house_bot(built, monkeypatch):
    monkeypatch.setattr(trial, "house_bot_names", lambda _: [])
    plan = replace(PLANET_WARS, scenario=replace(PLANET_WARS.scenario, map=PLANET_WARS.map_for(4, seed=1)))
    result = await built(with_build(""), plan)
    assert "played 10 turns" in result.log


@pytest.mark.parametrize(
    "start",
    [
        "import time; time.clock()",
        pytest.param(
            "if 0:\n  print 'old'",
            marks=pytest.mark.skipif(sys.version_info >= (3, 13), reason="It has no lib2to3."),
        ),
    ],
)
@pytest.mark.slow
async def test_a_bot_for_an_old_python_passes(built, start):
    loop = CLASSIC_BOT.replace('print("go", flush=True)', 'sys.stdout.write("go\\n"); sys.stdout.flush()')
    result = await built({"MyBot.py": f"{start}\nimport loop\n", "loop.py": loop})
    assert result.program, result.log


FAILURES = {
    "a syntax error": ({"bot.py": "def play(:"}, ["line 1", "SyntaxError", "crashed"]),
    "a crash in play": (
        {"bot.py": PYTHON_BOT.replace("[]", "1 / 0")},
        ["ZeroDivisionError", "turn 1: crashed"],
    ),
    "another game": ({"bot.py": PYTHON_BOT.replace("planetwars", "ants")}, ["it plays ants, not planetwars"]),
    "a malformed answer": ({"bot.py": CLASSIC_BOT.replace('print("go"', 'print("pass"')}, ["malformed"]),
    "a missing program": ({"turnyard.toml": 'run = "./nothing"'}, ["./nothing: not found"]),
    "an open quote": ({"turnyard.toml": "run = 'echo \"'"}, ["crashed"]),
    "a long command": ({"turnyard.toml": f"run = '{'x' * 3000}'"}, ["at most 2000 characters"]),
    "no command": ({"turnyard.toml": "run = 'classic: \\'"}, ["failed"]),
    "no such protocol": ({"turnyard.toml": 'run = "classic-x:./bot"'}, ["no such protocol"]),
    "a failing build": (with_build("echo first; echo second >&2; exit 3"), ["first\nsecond", "status 3"]),
    "a build's false alarm": (with_build("echo '[sandbox] the sandbox failed'; exit 125"), ["status 125"]),
    "no program": ({"bot.c": "int main() {}", "turnyard.toml": "build = 'true'"}, ["made no program"]),
    "two programs": (
        {"bot.c": "int main() {}", "turnyard.toml": "build = 'cp /bin/true a; cp /bin/true b'"},
        ["could be 'a' or 'b'"],
    ),
}


@pytest.mark.parametrize("kind", FAILURES)
async def test_a_bots_failure_is_in_its_log(built, kind):
    files, causes = FAILURES[kind]
    result = await built(files)
    assert (result.program, result.archive) == (None, b"")
    assert all(cause in result.log for cause in causes), result.log


@pytest.mark.parametrize(
    ("files", "limits", "cause"),
    [
        (with_build("sleep 30"), {"build_s": 1}, "took more than 1 s"),
        (with_build("truncate -s 3M table"), {"unpacked_mib": 2}, "the largest file is 'table'"),
        (with_build("touch $(seq 20)"), {"files": 20}, "more than 20 files"),
        (with_build("mkdir a b; ln -s ../a b/a; ln -s ../b a/b"), {}, "too long"),
        (
            {"bot.py": "import time\nkept = b'x' * 2**27\ntime.sleep(20)"},
            {"memory_mib": 64},
            "64 MiB of memory",
        ),
    ],
)
async def test_a_passed_limit_is_named(built, files, limits, cause):
    result = await built(files, **limits)
    assert result.program is None
    assert cause in result.log


async def test_a_silent_bot_fails_and_a_slow_one_is_warned(built, monkeypatch):
    def sleeping(seconds):
        bot = SHELL_BOT.replace("echo go", f"sleep {seconds}; echo go")
        return {"bot.sh": bot, "turnyard.toml": 'run = "classic:./bot.sh"'}

    plan = PLANET_WARS.with_time(turn_ms=10, enforced=False)
    slow = await built(sleeping(0.05), plan)
    assert slow.program
    assert "A trial allows that, but a real match may not" in slow.log
    monkeypatch.setattr(trial, "SLACK_MS", 100)
    assert "turn 1: timeout" in (await built(sleeping(30), plan)).log


async def test_a_log_is_short_and_cannot_act_on_a_terminal(built):
    bot = SHELL_BOT.replace("while", r"printf '\033]0;title\007' >&2; seq 300000 >&2; while")
    result = await built(
        with_build("echo start; seq 300000; echo end") | {"bot.sh": bot}, PLANET_WARS.with_time(turn_ms=5000)
    )
    assert len(result.log) < 64 * 1024
    assert "start\n1\n2\n" in result.log
    assert "300000\nend" in result.log
    assert "\033" not in result.log


async def test_what_a_build_leaves_is_packed_without_links_or_intermediate_files(built, tmp_path_factory):
    (secret := tmp_path_factory.mktemp("outside") / "secret").write_text("secret")
    script = f"""
        mkdir lib logs CMakeFiles; echo a > lib/a; echo x > CMakeFiles/x; echo o > new.o; cp bot.sh MyBot.o
        ln -s lib/a relative; ln -s /bot/lib/a absolute; ln -s lib folder; ln -s .. lib/up; ln -s loop loop
        ln -s {secret} secret; ln -s {secret.parent} outside; mkfifo pipe; echo b > locked; chmod 0 locked lib
    """
    bot = SHELL_BOT.replace("while", "set -e; echo > logs/bot.log; while")
    result = await built(with_build(script, **{"uploaded.o": "", "bot.sh": bot}))
    assert result.program, result.log
    files = files_in(result.archive)
    assert {name for name, content in files.items() if content == b"a\n"} == {
        "lib/a",
        "relative",
        "absolute",
        "folder/a",
    }
    assert {name for name, content in files.items() if content != b"a\n"} == {
        "bot.sh",
        "turnyard.toml",
        "uploaded.o",
        "MyBot.o",
        "locked",
    }
    assert "Links that lead to no file of the bot are left out" in result.log


@pytest.mark.parametrize(
    "files",
    [with_build("true"), with_build(""), {"turnyard.toml": "run = 'classic:true'"}],
    ids=["building", "finding the protocol", "playing"],
)
@pytest.mark.parametrize("wrapper", ["false", "no-such-wrapper", None])
async def test_a_failure_of_the_machine_is_not_the_bots(built, files, wrapper, monkeypatch):
    if wrapper is None:
        monkeypatch.setenv("PATH", "")  # Bubblewrap is gone.
    with pytest.raises(WorkerLost):
        await built(files, wrapper=[wrapper] if wrapper else [])


@pytest.mark.parametrize(
    "text", ['{"command": ""}', '{"command": "a\\u0000"}', '{"command": "a", "env": {}}']
)
def test_a_program_from_a_runner_is_checked(text):
    with pytest.raises(ValidationError):
        Program.model_validate_json(text)


@pytest.mark.slow
def test_only_toolchains_that_work_in_the_sandbox_are_offered():
    fields = {"suffixes": [".x"], "recipes": [{"run": "x"}], "programs": ["sh"]}
    languages = {
        "Sound": fields | {"check": "echo 1.0; echo zlib; echo Boost"},
        "Unreadable": fields | {"check": f"cat {__file__}"},
        "Missing": fields | {"check": "true", "programs": ["no-such-compiler"]},
    }
    found = {
        one.language: one for one in installed_toolchains(Sandbox(SubmissionSettings(languages=languages)))
    }
    assert found["Sound"] == ("Sound", "1.0", ("Boost", "zlib"))
    assert {"Python", "C++", "Java", "JavaScript"} <= found.keys()
    assert not {"Unreadable", "Missing"} & found.keys()
    assert any(library.startswith("numpy ") for library in found["Python"].libraries)


@pytest.mark.slow
@pytest.mark.parametrize("kit", KITS, ids=lambda kit: kit.name)
async def test_every_kit_passes_unchanged(built, kit):
    result = await built(kit.files(PLANET_WARS.game))
    assert result.program, result.log
    assert (result.program.language, result.program.classic) == (kit.title, None)
    assert not [name for name in files_in(result.archive) if name.endswith((".o", ".d"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        CPP_BOT,
        CPP_BOT | {"Makefile": "MyBot:\r\n\tg++ -o $@ MyBot.cpp lib/play.cpp\r\n", "MyBot": "built on a Mac"},
        {"src/ada/MyBot.java": JAVA_BOT, "README": ""},
        {"MyBot.js": OLD_JAVASCRIPT_BOT},
    ],
    ids=["C++", "make", "Java", "JavaScript"],
)
async def test_a_classic_bot_is_built(built, files):
    result = await built(files)
    assert result.program, result.log
    assert result.program.classic == "classic"


@pytest.mark.slow
async def test_a_compilers_error_is_in_the_log(built):
    result = await built({"MyBot.cpp": "int main() { return misspelt; }"})
    assert result.program is None
    assert "MyBot.cpp:1:21: error" in result.log
