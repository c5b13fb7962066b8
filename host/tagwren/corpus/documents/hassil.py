"""Templates in hassil's syntax, and Home Assistant's tests. `templates` does the work."""

from collections.abc import Iterator, Sequence

from tagwren.corpus.document import Document
from tagwren.corpus.documents.other_yaml import OTHER_YAML
from tagwren.corpus.example import Example, Notes
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.templates.entry import MissingList
from tagwren.corpus.templates.reading import is_templates, read_templates
from tagwren.io import TagwrenError


def _match(file: Document) -> Match:
    is_json = "".join(file.head.content[:1]).lstrip().startswith(("{", "["))
    # Raw text may hold a line like `lists:`, so text to be tagged must also look like YAML.
    is_likely = file.head.labelled or file.is_folder or OTHER_YAML.match(file)
    found = not is_json and is_likely and is_templates(file.path, file.encoding)
    return Match.CERTAIN if found else Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    """For commands that want only the text. `read_corpus` asks `read_templates` itself."""
    for file in files:
        try:
            sentences, _ = read_templates(file.path, encoding=file.encoding)
        except TagwrenError as error:
            if not isinstance(error.__cause__, MissingList):
                raise
            raise TagwrenError(
                f"{error.__cause__.problem}. Only train, sweep, eval and data take --list: here, "
                "give a file with a command a line."
            ) from None
        for sentence in sentences:
            rows = [(t, x or "_") for t, x in zip(sentence.tokens, sentence.labels, strict=True)]
            yield Example(
                " ".join(sentence.tokens), [], sentence.intent, rows=rows, place=file.name
            )


HASSIL = DocumentFormat(_match, _read, has_intents=True)
