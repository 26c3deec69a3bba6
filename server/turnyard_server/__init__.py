"""The referee, the server and the command line. `open_log` is the one public name."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from turnyard_server.store.files import open_log

__all__ = ["open_log"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `turnyard --help` loads neither NumPy nor pydantic.
    if name == "open_log":
        from turnyard_server.store.files import open_log

        return open_log
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
