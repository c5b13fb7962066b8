"""Sentences on their way to a board, and their tags on the way back."""

from collections.abc import Sequence

from tagwren.boards.protocol import text_items
from tagwren.io import Progress


class Tagging:
    """A board replies with whatever tags it has settled, and forgets the rest if it restarts."""

    def __init__(self, sentences: Sequence[Sequence[bytes]], progress: Progress) -> None:
        self.finished: list[list[int]] = []
        """The tags of each sentence that has all of its own."""
        self._sentences = sentences
        self._progress = progress
        self._done, self._total = 0, sum(map(len, sentences))
        self._pending = bytearray()

    def resume(self) -> list[bytes]:
        """What to send, from the start of the first sentence that is not wholly tagged."""
        self._pending.clear()
        self._settle()
        return text_items(self._sentences[len(self.finished) :])

    def receive(self, tags: bytes) -> None:
        self._pending += tags
        self._settle()
        self._progress("Tagging", min(self._done + len(self._pending), self._total), self._total)

    @property
    def complete(self) -> bool:
        """Whether there is one tag for each token, and no more."""
        return self._done == self._total and not self._pending

    def _settle(self) -> None:
        while len(self.finished) < len(self._sentences):
            length = len(self._sentences[len(self.finished)])
            if length > len(self._pending):
                return
            self.finished.append(list(self._pending[:length]))
            del self._pending[:length]
            self._done += length
