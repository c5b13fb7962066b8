"""Two pseudo-terminals joined back to back, as two serial ports are by a cable."""

import contextlib
import os
import select
import threading


class NullModem(contextlib.AbstractContextManager["NullModem"]):
    def __init__(self) -> None:
        import tty  # Not on Windows.

        # The ends are held open here too, so that either may be closed and opened again.
        self._masters, self._ends = zip(os.openpty(), os.openpty(), strict=True)
        for master, end in zip(self._masters, self._ends, strict=True):
            tty.setraw(end)
            os.set_blocking(master, False)
        self.ends = [os.ttyname(end) for end in self._ends]
        self._stopped, self._stop = os.pipe()
        self._thread = threading.Thread(target=self._forward, daemon=True)
        self._thread.start()

    def _forward(self) -> None:
        one, other = self._masters
        while self._stopped not in (ready := select.select([one, other, self._stopped], [], [])[0]):
            for master in ready:
                # What nobody reads is lost, as on a real line.
                with contextlib.suppress(BlockingIOError):
                    os.write(other if master == one else one, os.read(master, 4096))

    def __exit__(self, *_: object) -> None:
        os.close(self._stop)
        self._thread.join()
        for descriptor in (*self._masters, *self._ends, self._stopped):
            os.close(descriptor)
