"""A match process. Its argument is the descriptor of its channel to the coordinator."""

import os
import socket
import sys
import threading
from contextlib import suppress

assert sys.platform != "win32"


def _exit_with_coordinator() -> None:
    """Standard input ends when the coordinator does. A thread notices even while the event loop is stuck."""
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    threading.Thread(target=_exit_with_coordinator, daemon=True).start()  # Before the slow imports.

    import trio

    from turnyard_rules.registry import load_game
    from turnyard_runtime.tasks import open_tasks
    from turnyard_server.hosting.interpreter import Heap, put_off_collections, tune_interpreter
    from turnyard_server.hosting.logging_setup import configure_logging
    from turnyard_server.hosting.processes.messages import Configure
    from turnyard_server.hosting.processes.posix import UnixChannel
    from turnyard_server.hosting.processes.worker import MatchWorker
    from turnyard_server.referee.clock import FairClock
    from turnyard_server.store.disk import Disk
    from turnyard_server.store.log_folder import LogFolder

    async def work(channel: UnixChannel, heap: Heap) -> None:
        settings, _ = await channel.receive()
        assert isinstance(settings, Configure)
        for game in settings.games:  # Now, while that holds up no match.
            _ = load_game(game).dialect.from_bot
        tune_interpreter()
        worker = MatchWorker(channel, settings.policy, LogFolder(Disk(), settings.data), FairClock())
        async with open_tasks() as nursery:
            nursery.start_soon(channel.keep_sending)
            nursery.start_soon(heap.keep_trimming)
            nursery.start_soon(put_off_collections, worker.matches)
            await worker.run()

    configure_logging()
    with suppress(EOFError):
        trio.run(work, UnixChannel(socket.socket(fileno=int(sys.argv[1]))), Heap())


if __name__ == "__main__":
    main()
