"""Uploads from end to end: the real commands, a real browser, real toolchains and the sandbox."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.kits.workshop import require_tools
from tests.released.samples import SERVE
from tests.support.cli import PATIENT, serving, turnyard, wait_until
from tests.support.sandbox import needs_bubblewrap
from tests.support.uploads import files_in, zip_of
from tests.web.chromium import chromium, needs_chromium
from tests.web.sites import ask
from tests.web.test_browser import watched

pytestmark = [pytest.mark.slow, needs_bubblewrap]

GAME = "planetwars"
UPLOADS = ["--submissions", f"--game={GAME}", "--set=max_turns=20", *PATIENT]
MARKUP = "<img src=x onerror=alert(1)>"
CRASHING = f"""
from turnyard_client import Bot

class MyBot(Bot):
    game, turns = "{GAME}", 0

    def play(self, board):
        self.turns += 1
        assert self.turns < 15, "{MARKUP}"  # After the trial.
        return []

MyBot.run()
"""
DROP = """(bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "bot.zip"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def submit_kit(folder, server, name, language, *more):
    turnyard(folder, "new", language, "--game", GAME, "--language", language)
    done = turnyard(folder, "submit", server.site, language, "--name", name, "--game", GAME, "--json", *more)
    return json.loads(done.stdout)


def ladder(server):
    return ask(f"{server.site}/api/standings?game={GAME}").json["standings"]


def test_the_kit_of_each_language_is_built_and_rated(tmp_path):
    languages = ("cpp", "java", "javascript", "python")
    for language in languages:
        require_tools(language)
    with serving(tmp_path, *UPLOADS) as server:
        turnyard(tmp_path, "contest", "pause", "--data", server.data)  # Builds go on, and have the cores.
        versions = {name: submit_kit(tmp_path, server, name, name)["version"] for name in languages}
        turnyard(tmp_path, "contest", "resume", "--data", server.data)
        wait_until(lambda: len(ladder(server)) == len(languages), patience_s=240)
        rated = ladder(server)
    assert {row["team"]: row["version"] for row in rated} == versions
    assert [(row["misses"], row["crashes"]) for row in rated] == [(0, 0)] * len(languages)


def test_a_data_folder_of_the_first_release_takes_an_upload(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released" / "0.1", tmp_path, dirs_exist_ok=True)
    address = json.loads((tmp_path / "facts.json").read_bytes())["address"]
    token = turnyard(tmp_path, "token", address, "--name", "Åda").stdout.strip()
    with serving(tmp_path, *SERVE, "--submissions") as server:
        assert submit_kit(tmp_path, server, "Åda", "python", "--token", token)["status"] == "active"
        assert "Åda" in [row["team"] for row in ladder(server)]


@needs_chromium
def test_a_student_with_only_a_browser_gets_a_rating_and_the_cause_of_each_failure(tmp_path):
    with (
        serving(tmp_path, *UPLOADS, "--limit=placement_matches=1") as server,
        chromium() as browser,
    ):
        page = watched(browser)

        def click(name, role="link", within=page):
            within.get_by_role(role, name=name).first.click()

        def choose(files):
            with page.expect_file_chooser() as chooser:
                click("Choose a zip", "button")
            chooser.value.set_files(
                {"name": "bot.zip", "mimeType": "application/zip", "buffer": zip_of(files)}
            )

        page.goto(server.site)
        click("Upload a bot")
        page.get_by_label("A name for your team").fill("Red Ants")
        click("Claim this name", "button")
        token = page.locator("#token").inner_text()
        click("I have saved it")
        click("starter bots")
        with page.expect_download() as download:
            click("Python")
        starter = files_in(download.value.path().read_bytes())
        click("Upload a bot")

        choose({"notes.txt": "no code"})
        expect(page.locator("#upload output")).to_contain_text("No program was found")
        choose({"bot.py": "import nothing_like_it"})
        expect(page.locator("#failure")).to_contain_text("No module named 'nothing_like_it'")
        choose(starter)
        expect(page.locator("#matches")).to_contain_text("Ladder")
        expect(page.locator("#figures")).to_contain_text("μ")
        good = page.locator("#figures dd").first.inner_text().split()[0]

        page.evaluate(DROP, list(zip_of({"bot.py": CRASHING})))
        expect(page.locator("#versions")).to_contain_text("Ready")
        page.get_by_label("Play an unrated match against").fill("house:random")
        click("Challenge", "button")
        expect(page.locator("#challenges")).to_contain_text("Crashed")
        click("Make active", "button")
        expect(page.locator("#figures")).to_contain_text(good)
        page.on("dialog", lambda dialog: dialog.accept())
        click("Delete", "button")
        expect(page.locator("#versions tbody tr")).to_have_count(2)

        click("Output", within=page.locator("#challenges"))
        expect(page.locator("#faults")).to_contain_text("exited with status 1")
        expect(page.locator("#stderr")).to_contain_text(f"AssertionError: {MARKUP}")
        click("Turn 15")
        expect(page.locator("#seats")).to_contain_text("Red Ants")
        assert page.problems == []
        turnyard(tmp_path, "fetch", server.site, "--name", "red ants", "--token", token)
    assert any(MARKUP in path.read_text() for path in tmp_path.glob("turnyard-logs/*.stderr.txt"))
