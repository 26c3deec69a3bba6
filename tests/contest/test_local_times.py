"""Times and zones as an organiser types them."""

import subprocess
import sys
from datetime import datetime

import pytest

from turnyard_rules.errors import BadInput
from turnyard_server.contest.local_times import read_time, read_zone, span_text, time_after, time_text

BERLIN = "Europe/Berlin"


def utc_ms(text):
    return int(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


@pytest.mark.parametrize(
    "typed",
    [
        *("2027-03-01 23:00", "2027-03-01T23:00", " 2027-3-1  23:00:00\n", "2027/03/01 23:00"),
        *("1.3.2027, 23:00", "1 March 2027 23:00", "1st mar 2027 at 11pm", "March 1, 2027 11:00 PM"),
        *("2027-03-01\u00a023:00", "2027-03-01 11:00\u202fpm", "Monday 1 March 2027, 23:00"),
        *("2027-03-01T22:00:00.000Z", "2027-03-01 17:00 -05:00", "2027-03-01 23:00+0100"),
        *("Mon. Mar. 1, 2027 at 11:00 p.m.", "1st of March 2027 11 p.m", "2027\u201303\u201301 23:00"),
    ],
)
def test_the_usual_spellings_are_one_moment(typed):
    assert read_time(typed, BERLIN) == utc_ms("2027-03-01T22:00")


def test_noon_and_the_end_of_a_day():
    assert read_time("Sept 1 2027, 12 noon", "UTC") == utc_ms("2027-09-01T12:00")
    assert read_time("2027-02-28 24:00", "UTC") == utc_ms("2027-03-01T00:00")


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "",
            "2027-03-01",
            "23:59",
            "03/01/2027 23:59",
            "2027-02-30 12:00",
            "2027-03-01 24:01",
            "9" * 10_000,
        ),
        *("0027-03-01 12:00", "9999-12-31 24:00", "2027-03-01 23:59 EST", "Friday 1 March 2027 12:00"),
    ],
    ids=lambda typed: typed[:30],
)
def test_what_would_need_a_guess_is_refused(typed):
    with pytest.raises(BadInput, match=r"2027-03-01 23:59|is a Monday"):
        read_time(typed, BERLIN)


def test_a_time_that_the_clocks_skip_or_repeat_is_refused_with_a_way_out():
    with pytest.raises(BadInput, match="clocks go forward"):
        read_time("2027-03-28 02:30", BERLIN)
    with pytest.raises(BadInput, match="comes twice") as refusal:
        read_time("2027-10-31 02:30", BERLIN)
    offered = str(refusal.value).split('"')[1::2]
    assert [read_time(one, BERLIN) for one in offered] == [utc_ms(f"2027-10-31T0{h}:30") for h in (0, 1)]


def test_a_zone_is_found_by_its_city_and_those_that_mislead_are_refused():
    typed = ("europe/berlin ", "Berlin", "new york", "utc", "AOE")
    assert list(map(read_zone, typed)) == [BERLIN, BERLIN, "America/New_York", "UTC", "AoE"]
    for misleading in ("EST", "CET", "Etc/GMT+1", "../../etc/passwd", ""):
        with pytest.raises(BadInput, match="there is no time zone"):
            read_zone(misleading)
    with pytest.raises(BadInput, match="did you mean Europe/Berlin"):
        read_zone("Europe/Berln")


def test_a_name_that_several_zones_end_in_is_not_guessed():
    with pytest.raises(BadInput, match="may be Australia/West or Brazil/West"):
        read_zone("west")
    with pytest.raises(BadInput, match="may be Canada/Pacific or US/Pacific"):
        read_zone("Pacific")


def test_zones_are_known_on_a_machine_that_has_none():
    script = (
        "import zoneinfo; zoneinfo.reset_tzpath([]); from turnyard_server.contest.local_times import *;"
        "print(read_time('2027-07-01 12:00', read_zone('berlin')))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) == utc_ms("2027-07-01T10:00")


def test_days_keep_the_time_of_day_and_hours_their_length():
    eve = read_time("2027-03-27 23:59", BERLIN)
    assert time_after(eve, "+2 days", BERLIN) == read_time("2027-03-29 23:59", BERLIN)
    assert time_after(eve, "48h", BERLIN) == read_time("2027-03-30 00:59", BERLIN)
    assert time_after(eve, "1d 1h 2min", BERLIN) == read_time("2027-03-29 01:01", BERLIN)
    assert time_after(eve, "1 week 2 hrs 5 mins", BERLIN) == read_time("2027-04-04 02:04", BERLIN)
    repeated = read_time("2027-10-31 02:30+01:00", BERLIN)
    assert time_after(repeated, "1h", BERLIN) == repeated + 3_600_000
    assert [time_after(eve, text, BERLIN) for text in ("", "2", "+", "2027-03-29 23:59")] == [None] * 4


def test_wording():
    moment = utc_ms("2027-03-01T22:59")
    assert time_text(moment, BERLIN) == "Monday 1 March 2027, 23:59 Europe/Berlin (UTC+01:00)"
    assert time_text(moment + 5000, "AoE") == "Monday 1 March 2027, 10:59:05 AoE (UTC-12:00)"
    assert time_text(moment, "Mars/Olympus") == "Monday 1 March 2027, 22:59 UTC"
    spans = [span_text(seconds * 1000 - 1) for seconds in (60, 3600, 86_400, 2 * 86_400)]
    assert spans == ["59 s", "59 min", "23 h 59 min", "1 day 23 h"]
