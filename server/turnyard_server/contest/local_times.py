"""Reads a time and a time zone as people type them, and words a time in its zone."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo, available_timezones

from turnyard_rules.errors import BadInput, parameter, quoted
from turnyard_server.wording import EPOCH, MILLISECOND, counted, datetime_of

YEARS = range(2000, 2200)

_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TIMES = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I %p")
_RESPELLINGS = {
    r"[\u2010-\u2013\u2212]": "-",  # A word processor's dashes
    r"([AP])\.M\.?": r"\1M",
    r"\b(12 )?NOON\b": "12:00",
    r"(?<=\d)T(?=\d)| AT |(?<=\d)(?=[AP]M\b)|\. ": " ",
    r"\bSEPT\b": "SEP",
    r"(?<=\d)(ST|ND|RD|TH)\b( OF)?": "",
    r"(?<=[\dM]) (?=Z$|[+-]\d\d:?\d\d$)": "",
}
"""In this order, they bring text in capitals to one of the forms above."""
_OTHER_ZONES = {"UTC": UTC, "AoE": timezone(timedelta(hours=-12))}  # Anywhere on Earth, as conferences say.
_UNITS = ("w|weeks?", "d|days?", "h|hrs?|hours?", "m|mins?|minutes?")
_SPAN = re.compile(r"\+?" + "".join(rf"(?:(\d{{1,4}})(?:{unit}))?" for unit in _UNITS))


def read_zone(text: str) -> str:
    """Return the name of a zone that is given in any letter case, or by its city alone."""
    wanted = "_".join(text.casefold().split())
    known = {name.casefold(): name for name in zone_names()}
    if wanted in known:
        return known[wanted]
    match [name for key, name in known.items() if key.endswith(f"/{wanted}")]:
        case [only]:
            return only
        case [_, *_] as several:  # US/Pacific and Canada/Pacific need not keep the same time.
            raise BadInput(f"{quoted(text)} may be {' or '.join(several)}; give the whole name")
    known |= {key.rpartition("/")[2]: name for key, name in known.items()}
    close = get_close_matches(wanted[:64], known, n=1, cutoff=0.8)
    advice = f"did you mean {known[close[0]]}?" if close else "name a city's, such as Europe/Berlin, or UTC"
    raise BadInput(f"there is no time zone {quoted(text)}; {advice}")


def read_time(text: str, zone: str) -> int:
    """Return a date with a time of day as Unix milliseconds. An offset at its end overrides the zone's."""
    moment = _parse(text)
    if moment.tzinfo is None:
        first, second = (moment.replace(tzinfo=_tzinfo(zone), fold=fold) for fold in (0, 1))
        if first.timestamp() > second.timestamp():
            raise BadInput(f"there is no {moment:%H:%M} that day in {zone}, since the clocks go forward")
        if first.timestamp() < second.timestamp():
            both = " or ".join(f'"{one.isoformat(" ", "minutes")}"' for one in (first, second))
            raise BadInput(f"{moment:%H:%M} comes twice that day in {zone}; give {both}")
        moment = first
    return (moment - EPOCH) // MILLISECOND


def time_after(unix_ms: int, span: str, zone: str) -> int | None:
    """Add a span such as `+2d`, `48 hours` or `1d 12h`. Return None if the text is no span.

    Days go by the calendar, so that 23:59 stays 23:59 when the clocks change in between.
    """
    found = _SPAN.fullmatch("".join(span.casefold().split()))
    if not found or not any(found.groups()):
        return None
    weeks, days, hours, minutes = map(int, found.groups("0"))
    start = _local(unix_ms, zone)
    if weeks or days:  # Adding even none would forget which of a repeated hour it is.
        start += timedelta(weeks=weeks, days=days)
    return (start - EPOCH + timedelta(hours=hours, minutes=minutes)) // MILLISECOND


def time_text(unix_ms: int, zone: str) -> str:
    """Word a time as `Monday 1 March 2027, 23:59 Europe/Berlin (UTC+01:00)`."""
    local = _local(unix_ms, zone)
    offset = timezone(local.utcoffset() or timedelta()).tzname(None)
    where = offset if local.tzinfo is UTC else f"{zone} ({offset})"
    return f"{local:%A} {local.day} {local:%B %Y, %H:%M}{f':{local:%S}' if local.second else ''} {where}"


def span_text(ms: int) -> str:
    """Word a length of time. It is rounded down, so that nobody counts on time that they do not have."""
    minutes, seconds = divmod(ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{counted(days, 'day')} {hours} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min" if minutes else f"{seconds} s"


def _parse(text: str) -> datetime:
    plain = " ".join(text[:100].upper().replace(",", " ").split())
    weekday, plain = re.findall(r"^((?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z.]* )?(.*)", plain)[0]
    for typed, usual in _RESPELLINGS.items():
        plain = re.sub(typed, usual, plain)
    plain, ends_the_day = re.subn(r" 24:00(:00)?(?![\d:])", " 00:00", plain)
    for date, time, offset in product(_DATES, _TIMES, ("", "%z")):
        with suppress(ValueError):
            if (moment := datetime.strptime(plain, f"{date} {time}{offset}")).year in YEARS:
                if not f"{moment:%A}".upper().startswith(weekday[:3]):
                    raise BadInput(f"{moment.day} {moment:%B %Y} is a {moment:%A}; check the date")
                return moment + timedelta(days=ends_the_day)
    raise BadInput(
        f'{quoted(text)} is not a date with a time of day; write it as "2027-03-01 23:59", '
        f"and give any time zone with {parameter('zone')}"
    )


def _local(unix_ms: int, zone: str) -> datetime:
    return datetime_of(unix_ms).astimezone(_tzinfo(zone))


def _tzinfo(zone: str) -> tzinfo:
    """A zone that only another machine knew is shown as UTC. The moment is the same."""
    return _OTHER_ZONES.get(zone) or (ZoneInfo(zone) if zone in zone_names() else UTC)


@cache
def zone_names() -> list[str]:
    """Leave out EST and its like, which ignore summer time, and Etc/GMT+1, whose sign is the wrong way."""
    places = (name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [*sorted(places), *_OTHER_ZONES]
