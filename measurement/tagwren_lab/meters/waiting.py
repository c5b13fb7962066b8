"""Polling a meter until something has happened."""

from collections.abc import Callable

from tagwren.io.clock import Clock

POLL_S = 0.05
TRIGGER_GRACE_S = 0.25
"""How long after a trigger was due it is still waited for."""


def poll(clock: Clock, happened: Callable[[], object], seconds: float, pause_s: float) -> bool:
    """Whether it happened in time. The last look begins after the time is up."""
    deadline = clock.now() + seconds
    while True:
        is_last = clock.now() > deadline
        if happened():
            return True
        if is_last:
            return False
        clock.sleep(pause_s)
