"""Progress reports from long jobs. The library itself never prints."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the units done and the units in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The default `Progress`."""
