"""What the timing model counts."""

import operator
from dataclasses import astuple, dataclass


@dataclass(frozen=True, slots=True)
class Counters:
    """The order is that of host/native/timing/timing_state.h."""

    instructions: int = 0
    cycles: int = 0
    icache_misses: int = 0
    dcache_misses: int = 0
    """Lines fetched for loads and preloads."""
    store_misses: int = 0
    """Stores to lines that are not cached. They fetch nothing, and cost nothing more."""
    mispredictions: int = 0
    stall_cycles: int = 0
    """Spent waiting for a register or the multiplier."""
    memory_cycles: int = 0
    """Spent waiting for memory."""

    def __add__(self, other: "Counters") -> "Counters":
        return Counters(*map(operator.add, astuple(self), astuple(other)))

    def __sub__(self, other: "Counters") -> "Counters":
        return Counters(*map(operator.sub, astuple(self), astuple(other)))
