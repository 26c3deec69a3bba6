import gc
import weakref

import trio

from turnyard_server.hosting.interpreter import BLOCKS_PER_MATCH, GARBAGE_MAX, put_off_collections


class Cycle:
    def __init__(self):
        self.itself = self


async def test_collections_are_put_off_until_the_heap_doubles_and_resume_if_there_is_garbage(
    autojump_clock, monkeypatch, nursery
):
    blocks, matches = 100, []

    async def grow_to(size, cycles):
        nonlocal blocks
        garbage, blocks = [weakref.ref(Cycle()) for _ in range(cycles)], size
        await trio.sleep(5)
        return "kept" if garbage[0]() else "freed", gc.isenabled()

    gc.collect()
    monkeypatch.setattr("sys.getallocatedblocks", lambda: blocks)
    nursery.start_soon(put_off_collections, matches)
    await trio.sleep(5)
    assert await grow_to(190, cycles=10) == ("kept", False)
    assert await grow_to(210, cycles=10) == ("freed", False)
    assert await grow_to(400, cycles=10) == ("kept", False)
    matches.append("one")
    assert await grow_to(400 + BLOCKS_PER_MATCH, cycles=10) == ("kept", False)
    assert await grow_to(430 + BLOCKS_PER_MATCH, cycles=GARBAGE_MAX + 1) == ("freed", True)
