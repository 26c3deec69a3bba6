"""Short matches over TCP, for the kits to play."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.cli import wait_until


def sealed_log(server, match="*"):
    return wait_until(lambda: next(server.data.glob(f"logs/{match}.jsonl.zst"), None))


@contextmanager
def idle_opponent(server, game):
    """Take a seat and give no orders. A thread spares the start of a process."""

    def play():
        hello = {"type": "hello", "protocol": 1, "name": "idle", "game": game, "token": "x" * 16}
        link.sendall(json.dumps(hello).encode() + b"\n")
        with link.makefile() as lines:
            for message in map(json.loads, lines):
                if message["type"] in ("start", "turn"):
                    answer = {"type": "answer", "match": message["match"], "turn": message["turn"]}
                    link.sendall(json.dumps(answer).encode() + b"\n")
                elif message["type"] == "result":
                    return

    with socket.create_connection(("127.0.0.1", server.port), 120) as link, ThreadPoolExecutor() as pool:
        playing = pool.submit(play)
        try:
            yield
        except BaseException:
            link.shutdown(socket.SHUT_RDWR)
            raise
        playing.result()
