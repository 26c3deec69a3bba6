"""The Windows calls behind `process_tree`."""

import ctypes
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_shell = ctypes.WinDLL("shell32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
_shell.CommandLineToArgvW.restype = ctypes.POINTER(wintypes.LPWSTR)

_SET_QUOTA_AND_TERMINATE = 0x0101


def split_command(command: str) -> list[str]:
    if not command.strip():  # Windows would answer with this program's own path.
        return []
    count = ctypes.c_int()
    words = _shell.CommandLineToArgvW(command.strip(), ctypes.byref(count))
    try:
        return [words[index] for index in range(count.value)]
    finally:
        _kernel.LocalFree(words)


class Job:
    """A Job Object, which every process started by its first member joins."""

    def __init__(self, pid: int) -> None:
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(self._handle, process)
        _kernel.CloseHandle(process)

    def terminate(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)
        _kernel.CloseHandle(self._handle)
