"""A contest in one zip file, from which anyone can compute the standings again."""

import io
import zipfile
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from turnyard_protocol.model import Model, to_json
from turnyard_rules.errors import BadInput, Damaged, Unsupported, error_context, quoted
from turnyard_rules.match.chapters import LOG_BYTES_MAX
from turnyard_rules.match.log import MatchLog
from turnyard_server.contest.deadlines import is_public
from turnyard_server.contest.decisions import Action, Deadline, Decision, Opening, Start
from turnyard_server.contest.formats import unfounded_pairings
from turnyard_server.contest.index import Index
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.records import MatchRecord, record_of
from turnyard_server.contest.state import state_after
from turnyard_server.contest.store import ContestStore
from turnyard_server.store.backup import UNZIP_FAILURES
from turnyard_server.store.journal import SEALED

FORMAT_VERSION = 2
"""A bundle says 1 if it has no kind of decision that release 0.1 lacked."""
ABOUT, DECISIONS, RESULTS = "bundle.json", "decisions.jsonl", "results.jsonl"
LINE_BYTES_MAX = 8 * 2**20  # A tournament's whole schedule is one line.
LIST_BYTES_MAX = 2**30
RESULTS_AT_ONCE = 500

Item = TypeVar("Item", bound=Model)


class _BundleHeader(Model):
    turnyard_bundle: int


class Unpacked(NamedTuple):
    """A bundle's contest, and how many of its results could be checked."""

    contest: Contest
    from_logs: int
    on_trust: int
    """Matches whose result came without its log."""
    unfounded: dict[str, int]
    """By tournament, the first round whose pairing does not follow from the results before it."""


class ZipBuffer(io.RawIOBase):
    """Collects what `zipfile` writes, to be passed on piece by piece."""

    def __init__(self) -> None:
        self._held = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def pack(
    store: ContestStore, map_is_secret: Callable[[MatchRecord], bool], *, logs: bool = True
) -> Generator[bytes, None, None]:
    """Yield the bundle in pieces. It lacks private rooms, and logs and scores under a map's fog."""
    buffer, shown = ZipBuffer(), []
    # In this order, so that every pairing comes with the results that it was made from.
    decisions, matches = list(filter(is_public, store.decisions.state().decisions)), sorted(store.index.ids())
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        version = FORMAT_VERSION if any(_is_new_kind(decision.action) for decision in decisions) else 1
        bundle.writestr(ABOUT, to_json(_BundleHeader(turnyard_bundle=version), newline=True))
        bundle.writestr(DECISIONS, b"".join(to_json(d.published(), newline=True) for d in decisions))
        with bundle.open(RESULTS, "w") as results:
            for number, record in enumerate(filter(None, map(store.index.record, matches)), start=1):
                if record.stake.counts_for != "nothing":
                    secret = record.is_secret(map_is_secret)
                    results.write(to_json(record.without_scores() if secret else record, newline=True))
                    if logs and not secret:
                        shown.append(record.match)
                if number % RESULTS_AT_ONCE == 0:
                    yield buffer.drain()
        for match in shown:
            if (log := store.logs.read(match)) is not None:
                bundle.writestr(_log_name(match), log, zipfile.ZIP_STORED)
                yield buffer.drain()
    yield buffer.drain()


def unpack(path: Path, *, verify: bool = False) -> Unpacked:
    """Index a bundle in memory. Each result must be what its log says; `verify` also plays the log."""
    try:
        with zipfile.ZipFile(path) as bundle:
            return _unpack(bundle, verify)
    except (*UNZIP_FAILURES, UnicodeError) as error:
        raise Damaged("this is not a whole bundle; download it again, or name a data folder") from error


def _unpack(bundle: zipfile.ZipFile, verify: bool) -> Unpacked:
    names = set(bundle.namelist())
    # Unzipped and zipped again, everything has moved into a folder.
    root = min((name.removesuffix(ABOUT) for name in names if name.endswith(ABOUT)), key=len, default="")
    if not names >= {root + ABOUT, root + DECISIONS, root + RESULTS}:
        raise BadInput(f"a bundle holds {ABOUT}, {DECISIONS} and {RESULTS}, and this does not")
    versions = [about.turnyard_bundle for about in _lines(bundle, root + ABOUT, _BundleHeader)]
    if versions not in ([1], [FORMAT_VERSION]):
        raise Unsupported("another version of Turnyard made this bundle; upgrade to read it")
    decisions, records = list(_lines(bundle, root + DECISIONS, Decision)), []
    with error_context(DECISIONS):
        state = state_after(decisions)
    unclaimed = {name for name in names if name.startswith(root + "logs/") and name.endswith(SEALED)}
    from_logs = len(unclaimed)
    for record in _lines(bundle, root + RESULTS, MatchRecord):
        records.append(record)
        if (name := root + _log_name(record.match)) in unclaimed:
            with error_context(quoted(name, 100)), bundle.open(name) as file:
                _check_against_log(record, file.read(LOG_BYTES_MAX), verify)
            unclaimed.remove(name)
    if len({record.match for record in records}) < len(records):
        raise Damaged(f"{RESULTS} lists a match twice, so it was changed")
    if unclaimed:
        raise Damaged(f"it has a log that {RESULTS} leaves out, so it was changed")
    index = Index()
    index.update(state.void, records)
    unfounded = unfounded_pairings(decisions, index.of_tournament)
    return Unpacked(Contest(index, lambda: state), from_logs, len(records) - from_logs, unfounded)


def _is_new_kind(action: Action) -> bool:
    match action:
        case Opening():
            return action.format is not None or action.seeded_from is not None
        case Start():
            return bool(action.versions)
        case _:
            return isinstance(action, Deadline)


def _check_against_log(record: MatchRecord, data: bytes, verify: bool) -> None:
    log = MatchLog(data)
    if verify:
        log.verify()
    if record_of(log) != record:
        raise Damaged(f"this log and its line in {RESULTS} disagree, so one was changed")


def _lines(bundle: zipfile.ZipFile, name: str, model: type[Item]) -> Iterator[Item]:
    if bundle.getinfo(name).file_size > LIST_BYTES_MAX:
        raise BadInput(f"{name} is larger than any contest's")
    with bundle.open(name) as file:
        for number, line in enumerate(iter(lambda: file.readline(LINE_BYTES_MAX), b""), start=1):
            if text := line.removeprefix(b"\xef\xbb\xbf").strip():
                with error_context(f"{name}, line {number}"):
                    item = model.model_validate_json(text)
                yield item


def _log_name(match: str) -> str:
    return f"logs/{match}{SEALED}"
