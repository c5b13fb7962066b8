"""The dialects of the Keithley 2000 and DMM6500."""

from collections.abc import Mapping

import numpy as np

from tagwren_lab.bench import scpi
from tagwren_lab.bench.instrument import LINE_HZ, Action, Instrument
from tagwren_lab.bench.scpi import ScpiError, Setting
from tagwren_lab.meters.dmm6500 import KeithleyDMM6500
from tagwren_lab.meters.keithley2000 import Keithley2000
from tagwren_lab.meters.meter import Readings
from tagwren_lab.meters.scpi import NODES

_BUFFER_FULL = 512


class Simulated2000(Instrument):
    identity = "KEITHLEY INSTRUMENTS INC.,MODEL 2000,{},A20 /A02"
    driver = Keithley2000
    memory_size = 1024
    dead_time_s = 300e-6
    serial_line_end = "\r"
    no_error = '0,"No error"'
    outlive_reset = ("*SRE", "TRAC:", "STAT:", "FORM:ELEM")
    _buffer: Readings = np.empty(0)
    _events = 0

    def _function_settings(self) -> Mapping[str, Setting]:
        return {
            "NPLC": scpi.number(1, 0.01, 10),
            "DIG": scpi.whole(7, 4, 7),
            "AVER:STAT": scpi.switch(False),
            "REF": scpi.number(0, -1010, 1010),
            "REF:STAT": scpi.switch(False),
        }

    def _settings(self) -> dict[str, Setting]:
        return super()._settings() | {
            "TRIG:COUN": scpi.whole(1, 1, 9999),
            "TRIG:DEL": scpi.number(0, 0, 999_999, 1e-3),
            "INIT:CONT": scpi.switch(False),
            "SYST:AZER:STAT": scpi.switch(True),
            "FORM:DATA": scpi.choice("ASC"),
            "FORM:ELEM": Setting("READ", str),
            "STAT:MEAS:ENAB": scpi.whole(0, 0, 65_535),
            "TRAC:POIN": scpi.whole(100, 2, self.memory_size),
            "TRAC:FEED": scpi.choice("SENS", "CALC", "NONE"),
            "TRAC:FEED:CONT": scpi.choice("NEV", "NEXT"),
        }

    def _actions(self) -> dict[str, Action]:
        return super()._actions() | {
            "*STB?": lambda _: str(self._status_byte()),
            "ABOR": lambda _: self._abort(),
            "CONF?": lambda _: f'"{self._node}:DC"',
            "SYST:LFR?": lambda _: str(LINE_HZ),
            "FORM:ELEM": lambda names: self._assign("FORM:ELEM", ",".join(map(scpi.short, names))),
            "STAT:PRES": lambda _: self._assign("STAT:MEAS:ENAB", 0),
            "STAT:QUE:CLE": lambda _: self._errors.clear(),
            "STAT:MEAS?": lambda _: str(self._take_events()),
            "TRAC:CLE": lambda _: self._clear_buffer(),
            "TRAC:DATA?": lambda _: self._text(self._buffer),
        }

    def _clear_status(self) -> None:
        super()._clear_status()
        self._events = 0

    def _clear_buffer(self) -> None:
        self._buffer = np.empty(0)

    def _take_events(self) -> int:
        events, self._events = self._events, 0
        return events

    def _status_byte(self) -> int:
        summary = int(bool(self._events & int(self.values["STAT:MEAS:ENAB"])))
        return summary | 64 * bool(summary & int(self.values["*SRE"]))

    def _initiate(self) -> None:
        if self.values["INIT:CONT"]:
            raise ScpiError(-213, "Init ignored")
        super()._initiate()

    def _autozero(self) -> bool:
        return bool(self.values["SYST:AZER:STAT"])

    def _null(self) -> float:
        node = self._burst_node
        return self._number(f"{node}:REF") if self.values[f"{node}:REF:STAT"] else 0.0

    def _store(self, readings: Readings) -> None:
        # FETC? gives the latest reading, again and again.
        self._memory = np.concatenate([self._memory, readings])[-int(self.values["SAMP:COUN"]) :]
        if self.values["TRAC:FEED:CONT"] == "NEXT" and self.values["TRAC:FEED"] != "NONE":
            size = int(self.values["TRAC:POIN"])
            self._buffer = np.concatenate([self._buffer, readings])[:size]
            if len(self._buffer) == size:
                self._events |= _BUFFER_FULL
                self.values["TRAC:FEED:CONT"] = "NEV"

    def _text(self, readings: Readings) -> str:
        unit = f"{'V' if self._node == 'VOLT' else 'A'}DC" * (
            "UNIT" in str(self.values["FORM:ELEM"])
        )
        return super()._text(readings).replace(",", f"{unit},") + unit * bool(len(readings))


class SimulatedDMM6500(Instrument):
    identity = "KEITHLEY INSTRUMENTS,MODEL DMM6500,{},1.7.12b"
    driver = KeithleyDMM6500
    memory_size = 100_000
    dead_time_s = 50e-6
    serial_line_end = "\n"
    no_error = '0,"No error;0;0 0"'
    language = "SCPI"

    def _function_settings(self) -> Mapping[str, Setting]:
        return {"NPLC": scpi.number(1, 0.0005, 12)}

    def _settings(self) -> dict[str, Setting]:
        table = super()._settings()
        table["DIG:FUNC"] = Setting('"NONE"', table["FUNC"].parse)
        table["DIG:COUN"] = scpi.whole(10_000, 1, 55_000_000)
        for node in NODES.values():
            table[f"DIG:{node}:RANG"] = table[f"{node}:RANG"]
            table[f"DIG:{node}:SRAT"] = scpi.whole(1_000_000, 1000, 1_000_000)
            table[f"DIG:{node}:APER"] = scpi.choice("AUTO")
            table[f"DIG:{node}:REL"] = scpi.number(0, -1000, 1000)
            table[f"DIG:{node}:REL:STAT"] = scpi.switch(False)
        return table

    def _actions(self) -> dict[str, Action]:
        actions = super()._actions() | {
            "*LANG?": lambda _: self.language,
            "ABOR": lambda _: self._abort(),
            "SYST:LFR?": lambda _: str(LINE_HZ),
            "TRAC:POIN": self._resize,
            "TRAC:POIN?": lambda _: str(self.memory_size),
            "TRAC:CLE": lambda _: self._resize([str(self.memory_size)]),
            "TRAC:ACT?": lambda _: str(len(self._memory)),
            "TRAC:TRIG:DIG": lambda _: self._digitise(),
            "TRAC:DATA?": self._data,
        }
        return {name: action for name, action in actions.items() if not name.startswith("CONF")}

    def _run(self, name: str, arguments: list[str]) -> scpi.Value | None:
        if self.language != "SCPI" and not name.startswith("*"):
            raise ScpiError(-285, "TSP Syntax error")
        if name == "FUNC":
            self._restore("DIG:FUNC")
        return super()._run(name, arguments)

    @property
    def _digitising(self) -> bool:
        return self.values["DIG:FUNC"] in ('"VOLT"', '"CURR"')

    @property
    def _node(self) -> str:
        function = str(self.values["DIG:FUNC"]).strip('"')
        return f"DIG:{function}" if self._digitising else super()._node

    def _aperture_s(self) -> float:
        return 1 / self._number(f"{self._node}:SRAT") if self._digitising else super()._aperture_s()

    def _spacing(self, count: int) -> Readings:
        return np.full(count, self._aperture_s()) if self._digitising else super()._spacing(count)

    def _burst_length(self) -> int:
        return int(self.values["DIG:COUN"]) if self._digitising else 1

    def _null(self) -> float:
        node = self._burst_node
        return self._number(f"{node}:REL") if self.values.get(f"{node}:REL:STAT") else 0.0

    def _digitise(self) -> None:
        if not self._digitising:
            raise ScpiError(-221, "Settings conflict; no digitize function is selected")
        self._initiate()
        self._complete()  # Later commands wait for it.

    def _resize(self, arguments: list[str]) -> None:
        self.memory_size = int(scpi.read_number("".join(arguments[:1]), 10, 6e6))
        self._memory = np.empty(0)

    def _data(self, arguments: list[str]) -> str:
        if len(arguments) < 2:
            raise ScpiError(-109, "Missing parameter")
        first, last = (int(scpi.read_number(a, 1, len(self._memory))) for a in arguments[:2])
        readings = self._memory[first - 1 : last]
        times = np.arange(first - 1, last) * self._aperture_s()
        wanted = [scpi.short(name) for name in arguments[3:]] or ["READ"]
        columns = [times if name == "REL" else readings for name in wanted]
        return self._text(np.column_stack(columns).ravel())
