"""Figures in words, for the commands and the pages alike."""

from datetime import UTC, datetime


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith(("ch", "sh", "s")) else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def duration_text(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:.1f} h"


def moment_text(unix_ms: int) -> str:
    return datetime.fromtimestamp(unix_ms // 1000, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
