"""Sets up the interpreter and the allocator for a process that runs for weeks, with a busy event loop."""

import ctypes
import gc
import platform
import sys
from collections.abc import Sized
from typing import NoReturn

import trio

TRIM_S = 10
HEAP_CHECK_S = 1
GARBAGE_MAX = 10_000  # Objects that one collection may find before collections are worth their pauses.
BLOCKS_PER_MATCH = 5000  # Of memory. A running match of our own games holds about 1,400.
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # As in glibc's malloc.h.


class Heap:
    """Keeps glibc from holding on to freed memory. Make it before any thread starts."""

    def __init__(self) -> None:
        has_glibc = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"
        self._glibc = ctypes.CDLL(None) if has_glibc else None
        if self._glibc:
            # Or each thread has a heap of its own, which keeps the megabytes of any log that it has sealed.
            self._glibc.mallopt(_M_ARENA_MAX, 1)
            self._glibc.mallopt(_M_MMAP_THRESHOLD, 256 * 1024)

    async def keep_trimming(self) -> NoReturn:
        """Give back the gaps that finished matches leave between running ones."""
        while True:
            await trio.sleep(TRIM_S)
            if self._glibc:
                self._glibc.malloc_trim(0)


def tune_interpreter() -> None:
    """Call this once the server has started."""
    # After each system call the loop waits this long for a thread that is making a map or a page.
    sys.setswitchinterval(0.0002)
    # A collection stops a full server for 0.1 s. So collect rarely, and leave out what start-up made.
    gc.freeze()
    gc.set_threshold(25_000, 5, 10)


async def put_off_collections(matches: Sized) -> None:
    """Collect only when the heap has outgrown its matches, for as long as that finds next to no garbage.

    Refereeing leaves no reference cycles, and a search for them stops a full process for up to 0.5 s.
    An organiser's own game may leave some, and then the interpreter takes over again.
    """
    gc.disable()
    try:
        least = sys.getallocatedblocks()
        while True:
            await trio.sleep(HEAP_CHECK_S)
            blocks = sys.getallocatedblocks()
            if blocks > 2 * least + BLOCKS_PER_MATCH * len(matches):
                if gc.collect() > GARBAGE_MAX:
                    return
                least = sys.getallocatedblocks()
            least = min(least, blocks)
    finally:
        gc.enable()
