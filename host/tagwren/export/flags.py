"""The compiler flags that an export recommends, which its CMakeLists.txt applies."""

from typing import Literal

Goal = Literal["size", "speed"]

GOALS: tuple[Goal, ...] = ("size", "speed")

# Clang unrolls loops at -O2 and GCC does not. That adds 30% to the code for 5% of the cycles.
_LEVELS: dict[Goal, tuple[str, ...]] = {"size": ("-Os",), "speed": ("-O2", "-fno-unroll-loops")}


def level(goal: Goal) -> str:
    return _LEVELS[goal][0]


def recommended_flags(goal: Goal, dense: bool) -> tuple[str, ...]:
    """For the runtime's files, as GCC spells them. Clang's name for GCC's -Os is -Oz."""
    kernels = () if dense else ("-DTW_NO_DENSE",)
    return (*_LEVELS[goal], "-ffreestanding", "-ffunction-sections", "-fdata-sections", *kernels)
