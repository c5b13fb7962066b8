"""What is read from files of labelled text."""

from dataclasses import dataclass, field

from tagwren.corpus.sentence import Sentence
from tagwren.corpus.slots import Slots


@dataclass(frozen=True)
class Corpus:
    """Labelled sentences, with tokens in NFC and span labels in IOB2."""

    sentences: list[Sentence]
    label: str
    """The name or number of the labels' column in the first file."""
    spans: bool
    numbers: list[tuple[float | None, ...]] = field(default_factory=list)
    """For each sentence, each token's value in the column that `number` named."""
    dropped: int = 0
    """Broken sentences that `skip_bad` left out."""
    slots: Slots = field(default_factory=Slots)
    """Names, synonyms and kinds of value that came with the sentences."""
    dev: list[Sentence] = field(default_factory=list)
    """The dev part of a file that holds several parts, when its training part was read."""
