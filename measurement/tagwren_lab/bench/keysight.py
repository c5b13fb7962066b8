"""The dialects of the HP 34401A and its Keysight successors."""

from collections.abc import Mapping

import numpy as np

from tagwren_lab.bench import scpi
from tagwren_lab.bench.instrument import LINE_HZ, Action, Instrument
from tagwren_lab.bench.scpi import ScpiError, Setting, Value
from tagwren_lab.meters.hp34401a import HP34401A
from tagwren_lab.meters.keysight34461a import Keysight34461A
from tagwren_lab.meters.keysight34465a import Keysight34465A
from tagwren_lab.meters.meter import Readings


class Simulated34401A(Instrument):
    identity = "HEWLETT-PACKARD,34401A,{},11-5-2"
    driver = HP34401A
    memory_size = 512
    dead_time_s = 600e-6

    def _settings(self) -> dict[str, Setting]:
        return super()._settings() | {
            "ZERO:AUTO": scpi.switch(True),
            "CALC:STAT": scpi.switch(False),
            "CALC:NULL:OFFS": scpi.number(0, -1200, 1200),
        }

    def _actions(self) -> dict[str, Action]:
        return super()._actions() | {
            "DATA:POIN?": lambda _: len(self._memory),
            "ROUT:TERM?": lambda _: "FRON",
        }

    def _go_remote(self, remote: bool) -> None:
        if not self.on_serial:
            raise ScpiError(514, "Command allowed only with RS-232")
        self.remote = remote

    def _initiate(self) -> None:
        if self.on_serial and not self.remote:
            raise ScpiError(550, "Command not allowed in local")
        if self._burst_length() > self.memory_size:
            raise ScpiError(531, "Insufficient memory")
        super()._initiate()

    def _aperture_s(self) -> float:
        return 3e-3 if self.values[f"{self._node}:NPLC"] == 0.2 else super()._aperture_s()

    def _autozero(self) -> bool:
        return bool(self.values["ZERO:AUTO"])

    def _null(self) -> float:
        return self._number("CALC:NULL:OFFS") if self.values["CALC:STAT"] else 0.0


class Simulated34461A(Instrument):
    identity = "Keysight Technologies,34461A,{},A.03.01-03.15-03.01-00.52-03-02"
    driver = Keysight34461A
    memory_size = 10_000
    dead_time_s = 600e-6
    options = "0,0,0"

    def _function_settings(self) -> Mapping[str, Setting]:
        return {
            **super()._function_settings(),
            "ZERO:AUTO": scpi.switch(True),
            "RES": scpi.number(3e-6, 0, 1),
            "NULL:STAT": scpi.switch(False),
            "NULL:VAL": scpi.number(0, -1200, 1200),
        }

    def _settings(self) -> dict[str, Setting]:
        return super()._settings() | {"TRIG:SLOP": scpi.choice("NEG", "POS")}

    def _actions(self) -> dict[str, Action]:
        return super()._actions() | {
            "*OPT?": lambda _: self.options,
            "SYST:LIC:CAT?": lambda _: '""',
            "SYST:LFR?": lambda _: LINE_HZ,
            "DISP:TEXT:CLE": lambda _: self._restore("DISP:TEXT"),
            "ABOR": lambda _: self._abort(),
            "DATA:POIN?": lambda _: len(self._memory),
            "STAT:QUES?": lambda _: self._questionable(),
            "R?": self._remove,
        }

    def _autozero(self) -> bool:
        return bool(self.values[f"{self._node}:ZERO:AUTO"])

    def _null(self) -> float:
        node = self._burst_node
        return self._number(f"{node}:NULL:VAL") if self.values[f"{node}:NULL:STAT"] else 0.0

    def _questionable(self) -> int:
        overflowed, self._overflowed = self._overflowed, False
        return overflowed << 14

    def _remove(self, arguments: list[str]) -> str:
        count = int(scpi.read_number(arguments[0], 1, 2e6)) if arguments else len(self._memory)
        text, self._memory = self._text(self._memory[:count]), self._memory[count:]
        return f"#{len(str(len(text)))}{len(text)}{text}"


class Simulated34465A(Simulated34461A):
    identity = "Keysight Technologies,34465A,{},A.03.01-03.15-03.01-00.52-04-02"
    driver = Keysight34465A
    memory_size = 50_000
    dead_time_s = 4e-6
    options = "DIG,0,0"

    def _function_settings(self) -> Mapping[str, Setting]:
        return {
            **super()._function_settings(),
            "NPLC": scpi.next_up(10, (0.001, 0.002, 0.006, 0.02, 0.06, 0.2, 1, 10, 100)),
            "APER": scpi.number(0.1, 20e-6, 1, 2e-6),
            "APER:ENAB": scpi.switch(False),
        }

    def _settings(self) -> dict[str, Setting]:
        return super()._settings() | {
            "SAMP:SOUR": scpi.choice("IMM", "TIM"),
            "SAMP:TIM": scpi.number(1, 0, 3600, 1e-6),
            "SAMP:COUN:PRET": scpi.whole(0, 0, 0),
            "TRIG:LEV": scpi.number(0, -1000, 1000),
        }

    def _actions(self) -> dict[str, Action]:
        return super()._actions() | {"SAMP:TIM?": self._timer}

    def _timer(self, arguments: list[str]) -> float:
        least = arguments and scpi.short(arguments[0]) == "MIN"
        return self._reading_s() if least else self._number("SAMP:TIM")

    def _assign(self, name: str, value: Value) -> None:
        if name == "SAMP:TIM" and float(value) < self._reading_s() - 1e-9:
            self._report(ScpiError(-221, "Settings conflict; sample timer set to its minimum"))
            value = self._reading_s()
        super()._assign(name, value)
        node, _, leaf = name.partition(":")
        if leaf in ("APER", "NPLC"):
            self.values[f"{node}:APER:ENAB"] = leaf == "APER"

    def _aperture_s(self) -> float:
        by_time = self.values[f"{self._node}:APER:ENAB"]
        return self._number(f"{self._node}:APER") if by_time else super()._aperture_s()

    def _spacing(self, count: int) -> Readings:
        if self.values["SAMP:SOUR"] == "IMM":
            return super()._spacing(count)
        return np.full(count, max(self._number("SAMP:TIM"), self._reading_s()))
