"""Puts a simulated meter behind a real wire: a socket on loopback, or a pseudo-terminal."""

import os
import re
import select
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from tagwren.io import TagwrenError
from tagwren_lab.meters.simulator.instrument import Instrument

_LONGEST_MESSAGE = 1 << 16
_POLL_S = 0.05


class MeterServer(AbstractContextManager["MeterServer"]):
    """Serves from its own threads until it is closed. `resource` is its VISA address."""

    def __init__(self, instrument: Instrument, *, serial: bool = False) -> None:
        self._instrument = instrument
        self._one_at_a_time = threading.Lock()
        self._closing = threading.Event()
        self._sockets: set[socket.socket] = set()
        instrument.on_serial = serial
        self.resource = self._start_serial() if serial else self._start_socket()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.set()
        for open_socket in list(self._sockets):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
            open_socket.close()

    def _start_socket(self) -> str:
        listener = socket.create_server(("127.0.0.1", 0))
        self._sockets.add(listener)

        def serve(client: socket.socket) -> None:
            with client, suppress(OSError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._converse(lambda: client.recv(4096), client.sendall, "\n")
            self._sockets.discard(client)

        def accept() -> None:
            with suppress(OSError):
                while True:
                    client, _ = listener.accept()
                    self._sockets.add(client)
                    threading.Thread(target=serve, args=(client,), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return f"TCPIP::127.0.0.1::{listener.getsockname()[1]}::SOCKET"

    def _start_serial(self) -> str:
        if not hasattr(os, "openpty"):
            raise TagwrenError("This system has no pseudo-terminals. Use the meter on a socket.")
        import tty

        ours, theirs = os.openpty()
        tty.setraw(theirs)
        os.set_blocking(ours, False)

        def receive() -> bytes:
            while not self._closing.is_set():
                if select.select([ours], [], [], _POLL_S)[0]:
                    return os.read(ours, 4096)
            return b""

        def send(data: bytes) -> None:
            while data and not self._closing.is_set():
                if select.select([], [ours], [], _POLL_S)[1]:
                    data = data[os.write(ours, data) :]

        def serve() -> None:
            with suppress(OSError):
                self._converse(receive, send, self._instrument.serial_line_end)
            os.close(ours)
            os.close(theirs)

        resource = f"ASRL{os.ttyname(theirs)}::INSTR"
        threading.Thread(target=serve, daemon=True).start()
        return resource

    def _converse(
        self, receive: Callable[[], bytes], send: Callable[[bytes], None], line_end: str
    ) -> None:
        pending = b""
        while data := receive():
            *messages, pending = re.split(rb"[\r\n]", pending + data)
            pending = pending[:_LONGEST_MESSAGE]
            for message in filter(None, messages):
                with self._one_at_a_time:
                    _, cleared, message = message.rpartition(b"\x03")
                    if cleared:
                        self._instrument.device_clear()
                    reply = self._instrument.execute(message.decode("ascii", "replace"))
                if reply is not None:
                    send((reply + line_end).encode("ascii", "replace"))
