"""The fork server's own process: it imports the client once, and each of its forks runs one bot's file.

No bot's code ever runs in the server, so a match cannot leave anything behind for the next.
`turnyard_runtime.players.fork_server` starts it and sends the requests.
"""

import builtins
import ctypes
import gc
import json
import os
import pkgutil
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from turnyard_protocol.messages import Answer, Hello, Note
from turnyard_rules.registry import game_names, load_game

assert sys.platform == "linux"

REQUEST_BYTES_MAX = 2**20


def main(game: str, marker_name: str, *modules: str) -> None:
    for module in modules:
        import_module(module)
    _preload(game)
    request, (*streams, report) = _fork_on_request()
    marker, folder, command = json.loads(request)
    os.setsid()
    _set_marker(marker_name, marker)
    os.chdir(folder)
    os.write(report, b"pid %d\n" % os.getpid())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in (*streams, report):
        os.close(descriptor)
    _run_file(command)


def _preload(game: str) -> None:
    if game in game_names():  # Another project's engine may start threads, which a fork would lose.
        _ = load_game(game).dialect.from_server
    for model in (Answer, Hello, Note):
        model.model_rebuild()
    gc.freeze()  # Or each fork's collector would visit all of it, and so copy its memory.


def _fork_on_request() -> tuple[bytes, list[int]]:
    """Return a request and its descriptors, in a fork for each. The server exits when its input ends."""
    reports: dict[int, int] = {}
    woken, waker = socket.socketpair()
    with socket.socket(fileno=os.dup(0)) as requests, woken, waker:
        waker.setblocking(False)
        signal.set_wakeup_fd(waker.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            if woken in select.select([requests, woken], [], [])[0]:
                woken.recv(4096)
                _report_exits(reports)
                continue
            request, descriptors, _, _ = socket.recv_fds(requests, REQUEST_BYTES_MAX, 4)
            if not request:
                os._exit(0)
            if not (pid := os.fork()):
                break
            *streams, reports[pid] = descriptors
            for stream in streams:
                os.close(stream)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
    for report in reports.values():
        os.close(report)
    return request, descriptors


def _report_exits(reports: dict[int, int]) -> None:
    for pid, report in list(reports.items()):
        has_ended, status = os.waitpid(pid, os.WNOHANG)
        if has_ended:
            with suppress(BrokenPipeError):
                os.write(report, b"status %d\n" % os.waitstatus_to_exitcode(status))
            os.close(reports.pop(pid))


def _set_marker(name: str, marker: str) -> None:
    """Also overwrite the server's marker, of the same length, where /proc shows it for us and our forks."""
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    ctypes.memmove(getenv(name.encode()), marker.encode(), len(os.environ[name]))
    os.environ[name] = marker


def _run_file(command: list[str]) -> None:
    """Do what `python FILE ARGUMENTS` does."""
    path = Path(command[1]).absolute()
    folder = str(path.resolve().parent)
    if any(module.name in sys.modules for module in pkgutil.iter_modules([folder])):
        os.execvp(command[0], command)  # The bot has its own version of a module that is loaded.
    sys.orig_argv, sys.argv = command, command[1:]
    if not os.environ.get("PYTHONSAFEPATH"):
        sys.path.insert(0, folder)
    if numpy_random := sys.modules.get("numpy.random"):  # Python's own `random` reseeds itself in a fork.
        numpy_random.seed()
    module = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", str(path))
    vars(module).update(__file__=str(path), __loader__=loader, __cached__=None, __builtins__=builtins)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # From the bot's own file on.
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
