"""A job that starts from the bytes of a text, so that tokenising is part of its work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RawJob(Sequence[Sequence[str]]):
    """It goes wherever a job's sentences do. They give its length, and `data` is what runs."""

    data: bytes
    sentences: list[list[str]]

    def __getitem__(self, index: Any) -> Any:
        return self.sentences[index]

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "surrogatepass")
