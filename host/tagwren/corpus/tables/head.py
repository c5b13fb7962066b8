"""A file's first lines, from which its format is detected."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tagwren.corpus.tables import delimited, names
from tagwren.text.spans import is_span_labels

_LINES_TO_JUDGE = 300
_MAX_JUDGED_CHARACTERS = 2000


@dataclass(frozen=True)
class Head:
    lines: Sequence[str]
    asked: Sequence[str] = ()
    """The columns that the user named."""
    labelled: bool = False
    """Whether labels are expected, so that less evidence for them is enough."""
    intents: bool = False
    """Whether the text is for a model with intents, to which a short line is a whole command."""

    @functools.cached_property
    def content(self) -> list[str]:
        """The first lines that are neither blank, nor comments, nor document markers."""
        return [
            line[:_MAX_JUDGED_CHARACTERS]
            for line in self.lines
            if line.strip()
            and not line.startswith(("# ", "## ", delimited.DOCUMENT_MARKER))
            and not delimited.METADATA.match(line.removeprefix('"'))
        ][:_LINES_TO_JUDGE]

    def share(self, test: Callable[[str], object]) -> float:
        return sum(1 for line in self.content if test(line)) / max(len(self.content), 1)

    def has_header(self, separator: str) -> bool:
        return delimited.find_header(self.lines, separator, self.asked) is not None

    def is_token_list(self) -> bool:
        """A token on each line, and an empty line after each sentence."""
        if (
            self.intents
            and not self.labelled
            and not any(map(delimited.METADATA.match, self.lines))
        ):
            return False
        sentences = re.split(r"\n\s*\n", "\n".join(self.lines).strip())
        single = all(len(line.split()) == 1 for line in self.content)
        return single and 1 < len(sentences) < len(self.content)

    def is_table(self, separator: str | None) -> bool:
        """Whether most lines have as many cells as each other, with tags in a column."""
        lines, labelled = self.content, self.labelled
        rows = [[cell.strip() for cell in delimited.split(line, separator)] for line in lines]
        width, count = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
        if width < 2 or count < (0.6 if labelled else 0.9) * len(rows):
            return False
        rows = [row for row in rows if len(row) == width]
        if separator and sum(" " in cell for row in rows for cell in row[-2:]) > count / 2:
            return False
        if labelled and count > 1 and (separator or width == 2):
            return True
        tagged = [column for column in list(zip(*rows, strict=True))[1:] if _holds_tags(column)]
        if labelled or not tagged:
            return bool(tagged)
        # To read raw text as columns would lose words, so that takes more evidence.
        if any(map(is_span_labels, tagged)):
            return count > 1
        if self.intents:
            return False
        return count >= (2 if width == 2 else 8) and not all(line.isupper() for line in lines)


def _holds_tags(column: Sequence[str]) -> bool:
    tags = [cell for cell in column if names.is_tag_like(cell)]
    lettered = sum(tag[:1].isalpha() for tag in tags)
    return len(tags) >= 0.75 * len(column) and lettered >= len(column) / 2
