"""Reads all the bots' sockets in one task. Waking a task for each answer costs as much as checking it."""

import os
import select
import sys
from collections.abc import Callable
from typing import NoReturn, TypeAlias

import outcome
import trio

from turnyard_runtime.streams import READ_BYTES, receive_some

Take: TypeAlias = Callable[[bytes | bytearray], None]


async def receive_each(stream: trio.abc.ReceiveStream, take: Take) -> NoReturn:
    """Pass on what arrives until `take` raises, or raise `EOFError`. Close the stream only afterwards."""
    if sys.platform == "linux" and isinstance(stream, trio.SocketStream):
        if (poller := _POLLER.get()) is None:
            _POLLER.set(poller := _Poller())
            trio.lowlevel.spawn_system_task(poller.run)
        await poller.watch(stream.socket.fileno(), take)
    else:
        while data := await receive_some(stream):
            take(data)
    raise EOFError


if sys.platform == "linux":
    _POLLER = trio.lowlevel.RunVar["_Poller | None"]("poller", None)

    class _Poller:
        """Calls each socket's `take` while the task that watches it sleeps."""

        def __init__(self) -> None:
            self._epoll = select.epoll()
            self._watchers: dict[int, tuple[Take, trio.lowlevel.Task]] = {}

        async def run(self) -> None:
            with self._epoll:
                while True:
                    await trio.lowlevel.wait_readable(self._epoll)
                    for descriptor, _ in self._epoll.poll(0):
                        if descriptor in self._watchers:  # An earlier `take` may have cancelled it.
                            self._read(descriptor)

        async def watch(self, descriptor: int, take: Take) -> None:
            def abort(_: object) -> trio.lowlevel.Abort:
                self._forget(descriptor)
                return trio.lowlevel.Abort.SUCCEEDED

            self._epoll.register(descriptor, select.EPOLLIN)
            self._watchers[descriptor] = take, trio.lowlevel.current_task()
            await trio.lowlevel.wait_task_rescheduled(abort)

        def _read(self, descriptor: int) -> None:
            take, _ = self._watchers[descriptor]
            try:
                data = os.read(descriptor, READ_BYTES)
            except BlockingIOError:
                return
            except OSError:
                data = b""
            try:
                if not data:
                    raise EOFError
                take(data)
            except Exception as error:
                if descriptor in self._watchers:
                    trio.lowlevel.reschedule(self._forget(descriptor), outcome.Error(error))

        def _forget(self, descriptor: int) -> trio.lowlevel.Task:
            self._epoll.unregister(descriptor)
            return self._watchers.pop(descriptor)[1]
