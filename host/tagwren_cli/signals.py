"""Stopping a long command cleanly, however it is told to stop."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """`kill` or a closed terminal then raises `KeyboardInterrupt`, as Ctrl-C does."""
    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before = signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, before)
        yield
