"""Opens a page for a person at a terminal."""

import os
import sys
import threading
import webbrowser


def open_in_browser(url: str) -> None:
    """Do nothing without a desktop, where Python would start a text browser in this very terminal."""
    desktop = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(
        os.environ
    )
    if desktop and sys.stdout.isatty():
        threading.Thread(
            target=webbrowser.open, args=(url,), daemon=True
        ).start()  # Some browsers never return.
