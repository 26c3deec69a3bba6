"""Finds the files that make up a bot, and notices when they change."""

import hashlib
import inspect
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from turnyard_client.players.launch import BotSpec
from turnyard_rules.errors import BadInput

FILES_MAX = 5000
SOURCE_BYTES_READ = 2**20

_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".class", ".rb", ".pl", ".sh", ".php", ".lua")
_MISSING = ""

# Unlike pathlib, these take any word of a command, however long.
_exists, _is_folder, _is_file = os.path.exists, os.path.isdir, os.path.isfile


def files_of(specs: Iterable[BotSpec], extra: Sequence[Path], ignored: Sequence[str]) -> list[str]:
    """List what the commands name, the sources which those name in turn, and all under `extra`."""
    found = _with_mentioned_sources({path for spec in specs for path in _named_by(spec)})
    # It tells Node which kind of module a script is.
    found |= set(filter(Path.is_file, (p.with_name("package.json") for p in found if p.suffix == ".js")))
    for path in extra:
        if not path.exists():
            raise BadInput(f"--bot-files {path}: there is no such file or folder; check the path")
        found.update(_under(path) if path.is_dir() else [path])
    if len(found) > FILES_MAX:
        raise BadInput(f"the bots have over {FILES_MAX} files; give each a folder that holds only its own")
    names = sorted({os.path.normpath(path) for path in found})
    return [name for name in names if not any(_fits(name, pattern) for pattern in ignored)]


def digests_of(files: Iterable[str]) -> dict[str, str]:
    return {name: _digest(name) for name in files}


def anchored(command: Sequence[str]) -> tuple[str, ...]:
    """Rewrite a command's relative paths, so that it runs from any folder."""

    def absolute(word: str) -> str:
        option, parts = _split(word)
        return option + os.pathsep.join(str(Path.cwd() / part) if _exists(part) else part for part in parts)

    program, *arguments = command or [""]
    return (absolute(program) if _is_path(program) else program, *map(absolute, arguments))[: len(command)]


class Watch:
    """Holds files to their digests. It reads one again only once its size or its times differ."""

    def __init__(self, digests: Mapping[str, str]) -> None:
        self._digests = digests
        self._stamps: dict[str, object] = {}

    def first_change(self) -> str | None:
        for name, digest in self._digests.items():
            stamp = _stamp(name)
            if self._stamps.get(name) != stamp and _digest(name) != digest:
                return name
            self._stamps[name] = stamp
        return None


def _named_by(spec: BotSpec) -> Iterator[Path]:
    if spec.bot_class is not None:
        yield Path(inspect.getfile(spec.bot_class))
        return
    program, *arguments = spec.command
    if _is_path(program):
        yield Path(program)
    parts = [part for word in arguments for part in _split(word)[1] if part]
    folders = [Path(), *(Path(part) for part in parts if _is_folder(part))]
    for part in parts:
        if _is_file(part):
            # A bot that is told where to write finds an empty file or an old log there.
            if Path(part).stat().st_size and not part.endswith(".log"):
                yield Path(part)
        elif re.fullmatch(r"\w[\w.]{0,99}", part):  # As in `python -m bot` or `java -cp build Bot`.
            for folder, suffix in ((folder, suffix) for folder in folders for suffix in (".py", ".class")):
                yield from _sources_called(folder / part.partition(".")[0], suffix)


def _with_mentioned_sources(named: set[Path]) -> set[Path]:
    """Follow imports in any language: a source needs those beside it whose names it contains."""
    found, unread = set(named), list(named)
    while unread and len(found) <= FILES_MAX:
        source = unread.pop()
        if source.suffix not in _SOURCE_SUFFIXES or not os.access(source, os.R_OK):
            continue
        with source.open("rb") as file:
            words = set(re.findall(r"[\w$-]+", file.read(SOURCE_BYTES_READ).decode(errors="replace")))
        for stem in words & {neighbour.stem for neighbour in source.parent.iterdir()}:
            fresh = set(_sources_called(source.parent / stem, source.suffix)) - found
            found |= fresh
            unread += fresh
    return found


def _sources_called(stem: Path, suffix: str) -> Iterator[Path]:
    if (module := stem.with_name(stem.name + suffix)).is_file():
        yield module
    if stem.is_dir() and not (stem / "pyvenv.cfg").exists():
        yield from (path for path in _under(stem) if path.suffix == suffix)


def _under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def _split(word: str) -> tuple[str, list[str]]:
    """Part a word into any `--option=`, and what may be a path or a list of paths."""
    option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    return option + equals, value.split(os.pathsep)


def _is_path(program: str) -> bool:
    """Say whether a program is named by its place, and not looked up on the PATH."""
    return Path(program).name != program


def _fits(name: str, pattern: str) -> bool:
    return fnmatch(name, os.path.normpath(pattern)) or fnmatch(Path(name).name, pattern)


def _stamp(name: str) -> object:
    try:
        status = Path(name).stat()
    except OSError:
        return _MISSING
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _digest(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return _MISSING
