"""The compiler flags that an export recommends, which its CMakeLists.txt applies."""

from collections.abc import Collection, Iterable
from typing import Literal

from tagwren.modelfile.header import KERNELS, ModelInfo, kernel_of

Goal = Literal["size", "speed"]

GOALS: tuple[Goal, ...] = ("size", "speed")

# Clang unrolls loops at -O2 and GCC does not. That adds 30% to the code for 5% of the cycles.
_LEVELS: dict[Goal, tuple[str, ...]] = {"size": ("-Os",), "speed": ("-O2", "-fno-unroll-loops")}


def level(goal: Goal) -> str:
    return _LEVELS[goal][0]


def kernels_for(models: Iterable[ModelInfo]) -> list[str]:
    """A dense export has the packed kernel too, as in the first release."""
    needed = set(map(kernel_of, models))
    return [name for name in KERNELS if name in needed or (name == "PACKED" and "DENSE" in needed)]


def recommended_flags(goal: Goal, kernels: Collection[str]) -> tuple[str, ...]:
    """For the runtime's files, as GCC spells them. Clang's name for GCC's -Os is -Oz."""
    left_out = (f"-DTW_NO_{name}" for name in KERNELS if name not in kernels)
    return (*_LEVELS[goal], "-ffreestanding", "-ffunction-sections", "-fdata-sections", *left_out)
