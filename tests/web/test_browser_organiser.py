"""The organiser's page in a browser, on the real `turnyard serve` behind the documented proxy."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.cli import serving, turnyard
from tests.web.chromium import chromium, needs_chromium
from tests.web.nginx import Nginx, needs_nginx
from turnyard_server.store.spreadsheets import read_tokens

pytestmark = [needs_chromium, needs_nginx, pytest.mark.slow]

NAMES = ["<script>alert(1)</script>", "W" * 32, "Zoë, Ada & Bo", *(f"team {number}" for number in range(297))]


def test_an_organiser_on_a_phone_signs_in_issues_tokens_and_bans(tmp_path):
    (sheet := tmp_path / "teams.csv").write_text("\n".join(["Team\tRoom", *NAMES]), encoding="utf-16")
    with (
        serving(tmp_path, "--game", "planetwars", "--closed") as server,
        (proxy := Nginx(tmp_path / "nginx", server.site)).running(),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 390, "height": 800}, ignore_https_errors=True)
        complaints = []
        page.on("console", lambda message: "403" in message.text or complaints.append(message.text))
        page.on("dialog", lambda dialog: complaints.append(dialog.message))

        def press(label):
            page.get_by_role("main").get_by_text(label, exact=True).last.click()
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") == 390, page.url

        assert "`turnyard organiser token --data " in server.announcement
        token = turnyard(tmp_path, "organiser", "token", "--data", server.data).stdout.strip()
        page.goto(f"{proxy.url}/organiser/teams")
        page.get_by_label("The organiser's token").fill(token)
        press("Sign in")
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")

        press("Issue tokens")
        page.get_by_label("Or a CSV file").set_input_files(sheet)
        press("Check the list")
        expect(page.get_by_role("heading", level=1)).to_have_text("Issue tokens to 300 teams?")
        # A second answer would say that they all have a token, and the first would be lost.
        page.evaluate("""() => {
          const form = document.querySelector("form.stack");
          form.requestSubmit();
          setTimeout(() => form.requestSubmit(), 10);
        }""")
        expect(page.get_by_role("heading", level=1)).to_have_text("Issued 300 tokens")
        with page.expect_download() as download:
            press("Download as CSV")
        tokens = read_tokens(download.value.path().read_text(encoding="utf-8-sig"))
        assert list(tokens) == NAMES

        for name in NAMES[:2]:
            press("Teams")
            page.get_by_role("searchbox").fill(name[:6])
            for label in ("Search", name, "Ban", "Ban"):
                press(label)
            expect(page.get_by_role("status")).to_have_text(f"Banned {name}.")
        assert complaints == []
        assert not re.search("|".join([token, *tokens.values()]), repr(server.events()))
