"""The pages of a Swiss and a knockout, and the layout of a bracket."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.contest.paired import Event, by_chance, by_seed, team
from tests.contest.results import Folder
from tests.support.cli import wait_until
from tests.web import test_site_pages
from tests.web.chromium import needs_chromium
from tests.web.puppets import NAMES, seated
from tests.web.sites import ask, hosting
from tests.web.test_front_page import words
from tests.web.test_site_pages import PHONE, STACKED, decide
from turnyard_server.contest.decisions import FrozenVersion, Maps, Opening, Start
from turnyard_server.web.contest.bracket_layout import page_layout, screen_layouts, whole_screen_layout

browser, page = test_site_pages.browser, test_site_pages.page

SCREEN = {"width": 1920, "height": 1080}
AWKWARD = ["W" * 32, "<b>bold", STACKED, "فريق الروبوتات", "eve"]
FIELDS = [(2, 2), (3, 2), (4, 2), (13, 2), (33, 2), (64, 2), (300, 2), (10, 3), (27, 4), (40, 6), (23, 10)]


def seeds_of(boxes):
    return sorted((box.round, [entry.seed for entry in box.tie.entries]) for box in boxes)


def ties_of(rounds):
    played = [(number, tie) for number, _, ties in rounds for tie in ties if not tie.is_bye]
    return sorted((number, [entry.seed for entry in tie.entries]) for number, tie in played)


def check_room(layout):
    boxes = [*layout.boxes, *filter(None, [layout.third_place])]
    assert all(box.x + layout.box_width <= layout.width for box in boxes)
    assert all(0 < box.y <= layout.height - box.height for box in boxes)
    for one, other in combinations(sorted(boxes, key=lambda box: box.y), 2):
        assert abs(one.x - other.x) > layout.box_width or one.y + one.height < other.y


@pytest.mark.parametrize(("teams", "seats"), FIELDS)
def test_every_tie_is_drawn_once_and_none_covers_another(teams, seats):
    bracket = Event("knockout", teams, seats).finish(by_seed).bracket
    for layout in page_layout(bracket), whole_screen_layout(bracket):
        assert seeds_of(layout.boxes) == ties_of(bracket.rounds)
        check_room(layout)
    for current in bracket.rounds:
        parts = screen_layouts(bracket, current.number)
        shown = [box for part in parts for box in part.boxes if box.round == current.number]
        assert {str(tie) for tie in seeds_of(shown)} == {str(tie) for tie in ties_of([current])}
        for part in parts:
            check_room(part)


def test_connectors_lead_from_a_winners_row_to_its_next():
    layout = page_layout(Event("knockout", 11).finish(by_chance(1)).bracket)
    assert len(layout.connectors) == len(layout.boxes) - 1
    for path, name in layout.connectors:
        rows = [
            (box.x, box.middle_of(name)) for box in layout.boxes if name in {e.team for e in box.tie.entries}
        ]
        x, y, *_, end_y, end_x = map(float, re.findall(r"[\d.]+", path))
        assert rows.index((end_x, end_y)) == rows.index((x - layout.box_width, y)) + 1


def start(folder, name, kind, teams, *, versions=None, rounds_played=0):
    """Start a tournament in which the better seed wins every match."""
    maps, rounds = Maps(seed="secret"), 2 if kind == "swiss" else 1
    opening = Opening(
        tournament=name, game="planetwars", seats=2, rounds=rounds, no_show_s=600, maps=maps, format=kind
    )
    with folder.store() as store:
        store.decisions.record(
            [opening, Start(tournament=name, teams=tuple(teams), schedule=(), versions=versions)]
        )
    for _ in range(rounds_played):
        with folder.store() as store:
            store.decisions.record([store.contest.progress(name).next_pairing()])
            fixtures = store.contest.progress(name).pending
        for fixture in fixtures:
            first, second = map(teams.index, fixture.names)
            folder.play(*fixture.names, stake=fixture.stake, loser_seat=int(first < second))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("finals"))
    frozen = FrozenVersion(team="eve", version="a" * 12, source_sha256="a" * 64, build_sha256="b" * 64)
    start(folder, "cup", "knockout", AWKWARD, versions=(frozen,), rounds_played=3)
    start(folder, "league", "swiss", ["ada", "bob", "cy"], rounds_played=2)
    start(folder, "open", "knockout", [team(seed) for seed in range(1, 65)])
    start(folder, "field", "swiss", [*AWKWARD, *(team(seed) for seed in range(6, 41))])
    with folder.store() as store:
        store.decisions.record([store.contest.progress("field").next_pairing()])
    for name, kind in ("later", "knockout"), ("soon", "swiss"), ("all", "round-robin"):
        decide(folder.data, "tournament", "open", name, "--game", "planetwars", "--format", kind)
    with hosting(folder.data, "planetwars") as service:
        wait_until(lambda: ask(f"{service.site_url}/tournaments").text.count(">finished<") == 2)
        yield f"{service.site_url}/tournaments"


def test_a_swiss_shows_points_tie_breaks_tables_and_byes(site):
    standings = words(ask(f"{site}/league").text.replace("</td>", " "))
    assert "ranked by their opponents' points (Buchholz), and then by seed" in standings
    assert re.search(r"1 ada v1 4\.0 2\.0 .* 2 bob v1 1\.0 5\.0 .* 3 cy v1 1\.0 5\.0", standings)
    first = ask(f"{site}/league?round=1").text
    assert re.search("A bye for cy.* ada2 bob0 Table 1", words(first))
    assert len(re.findall('href="/matches/m', first)) == 2


def test_a_swiss_on_a_projector_keeps_its_leaders_in_view_and_gives_every_team_a_turn(site):
    parts = [ask(f"{site}/field/projector?part={part}").text for part in (1, 2, 3)]
    ranks = [list(map(int, re.findall(r'class="seed">(\d+)', part))) for part in parts]
    assert all(shown[:12] == list(range(1, 13)) for shown in ranks)
    assert [rank for shown in ranks for rank in shown[12:]] == list(range(13, 41))
    assert re.search(f"Round 1 of 2 · part 1 of 3 .*Top tables {AWKWARD[0]} {team(21)}", words(parts[0]))
    assert "<b>bold" not in parts[0]
    assert re.search(r"Finished .* 1ada4\.02\.0 2bob1\.05\.0", words(ask(f"{site}/league/projector").text))


def test_a_teams_page_says_how_it_did_in_each_format(site):
    bots = site.replace("/tournaments", "/bots")
    assert "Points 4.0" in words(ask(f"{bots}/ada").text)
    assert "5 of 5 Quarter-finals" in words(ask(f"{bots}/eve").text.replace("</td>", " "))


def test_a_knockout_shows_its_champion_byes_and_frozen_versions(site):
    bracket = ask(f"{site}/cup").text
    assert f"Champion{AWKWARD[0]}" in words(bracket)
    assert "<b>bold" not in bracket
    assert "b" * 64 not in bracket
    assert f"Source{'a' * 64}Build{'b' * 64}" in words(ask(f"{site}/cup?view=versions").text)
    assert re.search(f"Byes 1 {AWKWARD[0]}2 <b>bold3 ", words(ask(f"{site}/cup?round=1").text))
    assert f"Won by {AWKWARD[0]}" in words(ask(site).text)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *(
            (path, 200)
            for path in ("later", "later?round=", "later/projector", "open?from=6", "open?round=6")
        ),
        *((path, 200) for path in ("open/projector?part=99", "open?view=standings", "league?view=versions")),
        *(
            (path, 404)
            for path in ("all/projector", "no/projector", "cup?from=4", "cup?round=0", "cup?view=x")
        ),
        *((path, 200) for path in ("soon", "soon/projector", "field/projector?part=99")),
        ("open/projector?part=x", 400),
    ],
)
def test_each_view_answers_at_every_stage(site, path, status):
    assert ask(f"{site}/{path}").status == status


@needs_chromium
@pytest.mark.slow
def test_a_projector_shows_large_names_without_scrolling(page, site):
    page.set_viewport_size(SCREEN)
    for path in "cup/projector", "open/projector?part=4", "league/projector", "field/projector?part=1":
        page.goto(f"{site}/{path}")
        size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        assert size == [*SCREEN.values()]
        for tie in page.locator(".tie").all():
            expect(tie).to_be_in_viewport(ratio=0.99)
        type_px = "one => (one.getScreenCTM?.().a ?? 1) * parseFloat(getComputedStyle(one).fontSize)"
        assert page.locator(".bracket, .board").evaluate(type_px) >= 24


@needs_chromium
@pytest.mark.slow
def test_on_a_phone_a_tie_leads_to_its_matches(page, site):
    page.set_viewport_size(PHONE)
    for path in "league", "league?round=1", "open", "cup?view=versions", "cup?view=standings", "cup":
        page.goto(f"{site}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
    page.locator(".bracket .tie", has_text="eve").click()
    page.locator(".tie:target").get_by_role("link", name="2").click()
    expect(page.locator("#seats")).to_contain_text("eve")


@needs_chromium
@pytest.mark.slow
def test_the_projector_marks_a_tie_when_its_match_begins(page, tmp_path):
    start(Folder(tmp_path), "cup", "knockout", NAMES)
    with hosting(tmp_path, "planetwars") as service:
        page.goto(f"{service.site_url}/tournaments/cup/projector")
        assert page.locator(".tie").count() == 1
        assert page.locator(".playing").count() == 0
        with seated(service) as table:
            expect(page.locator(".tie.playing")).to_have_attribute("href", f"/matches/{table.id}")
            expect(page.get_by_text("LIVE")).to_be_visible()
