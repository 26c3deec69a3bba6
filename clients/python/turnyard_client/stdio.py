"""Runs a Python bot as a process of its own, speaking JSON on standard input and output."""

import os
import sys
import threading
import time
import traceback
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from turnyard_client.bot import Bot
from turnyard_client.mind import Inbox, Mind, WrongOrders
from turnyard_protocol.connection import BotEnd
from turnyard_protocol.messages import PROTOCOL_VERSION, BotMessage, Error, Hello, Ping, Welcome
from turnyard_rules.registry import load_game


def play_on_stdio(bot_class: type[Bot[Any, Any]]) -> None:
    game = load_game(bot_class.game)
    if sys.stdin.isatty():
        sys.exit(f'This is a bot. Try: turnyard play {game.name} "python {sys.argv[0]}" house:greedy')
    _ = game.dialect.from_server  # Build the validators before any clock runs.
    end, output = BotEnd(game.dialect), _take_stdout()

    def send(message: BotMessage) -> None:
        output.write(end.send(message))
        output.flush()

    send(Hello(protocol=PROTOCOL_VERSION, name=bot_class.__name__[:40], game=game.name))
    inbox: Inbox = SimpleQueue()
    threading.Thread(target=_listen, args=(end, inbox), daemon=True).start()
    try:
        Mind(bot_class, game).think_through(inbox, send)
    except BrokenPipeError:
        pass  # The match is over and nobody is listening.
    except Exception as error:
        sys.exit(describe_crash(error))


def describe_crash(error: Exception) -> str:
    """Return the traceback from the bot's own code on."""
    if isinstance(error, WrongOrders):
        return str(error)
    frames = error.__traceback__
    while (
        frames and frames.tb_next and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent
    ):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _take_stdout() -> BinaryIO:
    """Keep the real standard output for the protocol, and send whatever the bot prints to standard error."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return output


def _listen(end: BotEnd, inbox: Inbox) -> None:
    try:
        while data := os.read(0, 2**16):
            arrived_at = time.perf_counter()
            end.receive_data(data)
            while (message := end.next_message()) is not None:
                if isinstance(message, Error):
                    print(f"turnyard: {message.code}: {message.message}", file=sys.stderr)
                elif not isinstance(message, Welcome | Ping):
                    inbox.put((message, arrived_at))
    finally:
        inbox.put(None)
