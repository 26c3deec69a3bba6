"""What the server counts, for Prometheus."""

from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from turnyard_protocol.messages import Verdict

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(name, meaning, namespace="turnyard", registry=registry)

        def counter(name: str, meaning: str, label: str) -> Counter:
            return Counter(name, meaning, [label], namespace="turnyard", registry=registry)

        self.connections = gauge("connections", "Open connections of bots")
        self.waiting = gauge("bots_waiting", "Bots waiting for a match")
        self.running = gauge("matches_running", "Matches in progress")
        self.paused = gauge("matches_paused", "Matches waiting for a full or failing disk")
        self.stalled = gauge("stalled_seconds", "The server's own pauses, which no bot was charged")
        self.finished = counter("matches_finished", "Matches played to their end", "game")
        answers = counter("answers", "Turns of seats", "verdict")
        self.answers = {verdict: answers.labels(verdict) for verdict in get_args(Verdict)}
        self.refusals = counter("refusals", "Connections closed with an error", "code")
        self.saving = Histogram(
            "save_seconds", "Time to save a turn", namespace="turnyard", registry=registry, buckets=_SECONDS
        )
