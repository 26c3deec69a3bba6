"""Sets up the interpreter and the allocator for a process that runs for weeks, with a busy event loop."""

import ctypes
import gc
import platform
import sys

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # As in glibc's malloc.h.


def keep_memory_flat() -> None:
    """Call this before any thread starts.

    glibc gives each thread a heap of its own, and keeps ever larger freed blocks in it. Every thread that
    has once sealed a log would then hold on to that many megabytes.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 256 * 1024)


def favour_the_event_loop() -> None:
    """Call this once the server has started."""
    # After each system call the loop waits this long for a thread that is making a map or a page.
    sys.setswitchinterval(0.0002)
    # A full collection stops every match. Few objects here form cycles, and the modules never die.
    gc.freeze()
    gc.set_threshold(5000, 5, 10)
