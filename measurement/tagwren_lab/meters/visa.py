"""A PyVISA connection on which every exchange times out, and late replies are discarded."""

import re
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import pyvisa
from pyvisa.constants import SerialTermination, StatusCode, StopBits

from tagwren_lab.meters.meter import LateReplyError, MeterError

T = TypeVar("T")

_IDENTITY = re.compile(r"[A-Za-z][^,]*,[^,]+,[^,]*,.*")
_SLOWEST_BUS_BYTES_PER_S = 20_000
_SERIAL_DEVICE_CLEAR = "\x03"
_GRACE_S = 0.5


def _with_timeout(seconds: float, action: Callable[[], T]) -> T:
    """VISA's own timeout does not cover a reply that trickles in, so this uses a thread."""
    results: list[T] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            results.append(action())
        except Exception as error:  # Back ends raise anything, bare Exception included.
            errors.append(error)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds + _GRACE_S)
    if results:
        return results[0]
    if not errors or getattr(errors[0], "error_code", None) == StatusCode.error_timeout:
        raise TimeoutError(f"no answer in {seconds:.3g} s")
    cause = getattr(errors[0], "strerror", None) or str(errors[0]) or type(errors[0]).__name__
    raise ConnectionError(" ".join(cause.split()).rstrip(".")) from errors[0]


class VisaConnection:
    def __init__(self, resource: str, *, visa: str, timeout_s: float, baud: int) -> None:
        self.resource = resource
        self.timeout_s = timeout_s
        self.serial = resource.upper().startswith("ASRL")
        self._socket = resource.upper().endswith("::SOCKET")
        self._baud = baud
        self._session: Any = None
        self._in_sync = False
        try:
            self._manager = pyvisa.ResourceManager(visa)
        except (OSError, ValueError) as error:
            raise MeterError(
                f"Cannot load the VISA library {visa!r}. Install it, or remove meter.visa from "
                "the run file to use the one that comes with Tagwren."
            ) from error
        try:
            self.identity = self._connect()
        except OSError as error:
            raise MeterError(
                f"No meter answers at {resource}: {error}. Check its power, cable and address; "
                "`tagwren doctor` says what USB and GPIB need."
            ) from error

    def ask(self, *messages: str, busy_s: float = 0.0, reply_bytes: int = 0) -> str:
        """Sends the messages, of which the last is a query, and returns its reply.

        `busy_s` and `reply_bytes` add the time to measure and to send a long reply.
        """
        speed = self._baud / 16 if self.serial else _SLOWEST_BUS_BYTES_PER_S
        seconds = self.timeout_s + busy_s + reply_bytes / speed
        session, self._in_sync = self._session, False

        def exchange() -> str:
            self._write(session, *messages)
            return self._read_line(session, time.monotonic() + seconds)

        try:
            reply = _with_timeout(seconds, exchange)
        except OSError as error:
            raise self._recover(messages[-1], error) from error
        self._in_sync = True
        return reply

    def close(self, *closing_commands: str) -> None:
        """Sends `closing_commands` if the meter can still be reached."""
        with suppress(OSError):
            if self._session is not None and closing_commands:
                if not self._in_sync:
                    self._connect()
                _with_timeout(self.timeout_s, lambda: self._write(self._session, *closing_commands))
        self._drop()

    def _recover(self, query: str, error: OSError) -> MeterError:
        try:
            same_meter = self._connect() == self.identity
        except OSError:
            same_meter = False
        if same_meter:
            return LateReplyError(
                f"The meter at {self.resource} did not answer {query} ({error}). "
                "Check its cable, or raise meter.timeout in the run file."
            )
        self._drop()
        return MeterError(
            f"The meter at {self.resource} stopped answering at {query} ({error}). "
            "Check its power and cable."
        )

    def _connect(self) -> str:
        """Starts afresh, so that nothing sent earlier can be taken for a later reply."""
        self._drop()
        try:
            self._session = session = _with_timeout(self.timeout_s, self._open)
            identity = _with_timeout(self.timeout_s, lambda: self._identify(session))
        except OSError:
            self._drop()
            raise
        self._in_sync = True
        return identity

    def _open(self) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pyvisa-py warns of every optional package it lacks.
            session: Any = self._manager.open_resource(
                self.resource, open_timeout=round(1000 * self.timeout_s)
            )
        session.timeout = 1000 * self.timeout_s
        if self.serial:
            # Two stop bits suit the 34401A, and a meter that expects one does not mind.
            session.baud_rate, session.stop_bits = self._baud, StopBits.two
            session.end_input = SerialTermination.none
        else:
            session.read_termination = "\n"
            if not self._socket:  # On a socket, clear() spins once the peer has closed.
                session.clear()
        return session

    def _identify(self, session: Any) -> str:
        deadline = time.monotonic() + self.timeout_s
        if self.serial:
            self._write(session, _SERIAL_DEVICE_CLEAR, "SYST:REM")
        self._write(session, "*IDN?")
        identity = self._read_line(session, deadline)
        if self.serial:
            # Reopening a serial line does not clear it, so discard old replies. *OPC? is asked
            # too, since the identity just read may itself be an old reply.
            while not _IDENTITY.fullmatch(identity):
                identity = self._read_line(session, deadline)
            self._write(session, "*OPC?")
            while self._read_line(session, deadline).lstrip("+") != "1":
                pass
        return identity

    def _write(self, session: Any, *messages: str) -> None:
        lines = [(text + ("\r\n" if self.serial else "\n")).encode("ascii") for text in messages]
        # Two small writes to a socket cost 40 ms; one costs nothing.
        for data in [b"".join(lines)] if self._socket else lines:
            session.write_raw(data)

    def _read_line(self, session: Any, deadline: float) -> str:
        session.timeout = max(1, round(1000 * (deadline - time.monotonic())))
        if not self.serial:
            return session.read_raw().decode("ascii", "replace").strip()
        # Serial meters end a reply with CR, LF or both, in either order.
        received = bytearray()
        while time.monotonic() < deadline:
            byte = session.read_bytes(1)
            if byte not in b"\r\n":
                received += byte
            elif received:
                return received.decode("ascii", "replace").strip()
        raise pyvisa.VisaIOError(StatusCode.error_timeout)

    def _drop(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            with suppress(OSError):
                _with_timeout(self.timeout_s, session.close)
