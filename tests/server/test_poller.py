import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from turnyard_server.net.poller import receive_each


@pytest.fixture
async def connection():
    made = []

    def connect():
        made.extend(ends := trio.socket.socketpair())
        return map(trio.SocketStream, ends)

    yield connect
    for end in made:
        end.close()


async def test_all_that_was_sent_is_taken_before_the_end(connection, nursery):
    (ours, theirs), taken, sent = connection(), bytearray(), bytes(range(256)) * 4000

    async def send():
        await theirs.send_all(sent)
        await theirs.send_eof()

    nursery.start_soon(send)
    with pytest.raises(EOFError):
        await receive_each(ours, taken.extend)
    assert taken == sent


async def test_an_error_reaches_only_its_own_task_which_may_read_on(connection, nursery):
    (ours, theirs), (other, others_peer), taken = connection(), connection(), []
    nursery.start_soon(receive_each, other, taken.append)
    for word in (b"first", b"second"):
        await theirs.send_all(word)
        with pytest.raises(ValueError, match=word.decode()):
            await receive_each(ours, int)
    await others_peer.send_all(b"still heard")
    await wait_all_tasks_blocked(0.01)
    assert taken == [b"still heard"]


async def test_a_cancelled_reader_leaves_the_rest_unread(connection):
    pairs, taken = [tuple(connection()) for _ in range(2)], []

    def take(data):
        taken.append(data)
        nursery.cancel_scope.cancel()
        raise ValueError("too late to matter")

    async with trio.open_nursery() as nursery:
        for ours, _ in pairs:
            nursery.start_soon(receive_each, ours, take)
        await wait_all_tasks_blocked()
        for _, theirs in pairs:
            with trio.CancelScope(shield=True):
                await theirs.send_all(b"x")
    left = []
    for ours, theirs in pairs:
        await theirs.send_eof()
        left.append(await ours.receive_some())
    assert (taken, sorted(left)) == ([b"x"], [b"", b"x"])
