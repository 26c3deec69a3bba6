import pytest

from turnyard_server.net.heartbeats import Pulse


def pings_in(seconds, *, busy):
    """Answer each ping after 30 ms, and return when they came."""
    pulse, times = Pulse(), []
    for now in range(seconds):
        if ping := pulse.ping_if_due(now, now if busy else 0):
            pulse.take_pong(ping.nonce, now + 0.03)
            times.append(now)
    assert pulse.round_trip_s == pytest.approx(0.03)
    return times


def test_a_quiet_link_is_pinged_every_second():
    assert pings_in(15, busy=False) == list(range(15))


def test_a_busy_link_is_pinged_every_five_once_its_delay_is_known():
    assert pings_in(15, busy=True) == [0, 1, 2, 3, 4, 9, 14]
