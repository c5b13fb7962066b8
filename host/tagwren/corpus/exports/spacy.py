"""spaCy's JSON: pairs of a text and its labels, `Doc.to_json`, and version 2's training files."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Notes, as_list, as_name
from tagwren.corpus.exports import records
from tagwren.corpus.formats.format import DocumentFormat
from tagwren.corpus.formats.jsonl import as_span, intent_in, spans_in
from tagwren.corpus.parts import part_named
from tagwren.text.spans import OUTSIDE, Span, to_labels

_COLUMNS = ("word", "ner", "tag", "pos")
_GROUPS = "spans in groups, beside entities or tags"
_ENTITIES = "entities, in a file that begins with span groups alone"
_NOT_LEARNED = {"cats": "categories", "links": "links", "heads": "heads", "deps": "dependencies"}


def _is_ours(record: Any, file: Document) -> bool:
    match record:
        case [str(), dict()] | {"paragraphs": [{"sentences": list()}, *_]}:
            return True
        case {"annotations": list(pairs), "classes": list()}:
            return any(_is_ours(pair, file) for pair in pairs[:20] if isinstance(pair, list))
        case {"text": str(), "ents": list()} | {"text": str(), "spans": dict()}:
            return file.head.labelled or file.outline is not None
        case {"text": str(), "tokens": [{"start": _, "tag": _}, *_]} if not spans_in(record):
            return file.head.labelled or file.outline is not None
        case {"text": str()} if isinstance(file.outline, list):
            return spans_in(record) is not None
    return False


def _reads_groups(file: Document) -> bool:
    """Decided for the whole file, since groups and entities may follow different schemes."""
    firsts = (r[-1] if isinstance(r, list) and r else r for r in records.first_records(file))
    given = [labels for labels in firsts if isinstance(labels, dict)]
    has_groups = any(isinstance(one.get("spans"), dict) and one["spans"] for one in given)
    has_entities = any(spans_in(one, "ents") for one in given)
    return has_groups and not has_entities and file.label not in ("tag", "pos")


def _unpack(groups: bool, record: Any) -> Iterator[tuple[str, Any]]:
    found: list[Any] = [record]
    try:
        match record:
            case {"paragraphs": list(paragraphs)}:
                found = [one for paragraph in paragraphs for one in paragraph["sentences"]]
            case {"annotations": list(pairs), "classes": list()}:
                found = [pair for pair in pairs if pair is not None]
            case {"text": str(), "tokens": [{"start": _, "tag": _}, *_]} if not groups:
                found = _tagged_sentences(record)
    except (KeyError, TypeError, ValueError):
        found = [ValueError("this document lacks the sentences or tokens that spaCy writes")]
    for number, one in enumerate(found, 1):
        yield f", sentence {number}" * (len(found) > 1), one


def _tagged_sentences(doc: dict[str, Any]) -> list[Any]:
    """A `Doc.to_json` as a training file's sentences, since its tags are for its own tokens."""
    starts = [token["start"] for token in doc["tokens"]]
    spans = [
        Span(bisect_left(starts, start), bisect_left(starts, end), kind)
        for start, end, kind in map(as_span, doc.get("ents", []))
    ]
    labels = to_labels(spans, len(starts)) if "ents" in doc else [""] * len(starts)
    tokens = [
        token | {"orth": doc["text"][token["start"] : token["end"]], "ner": label}
        for token, label in zip(doc["tokens"], labels, strict=True)
    ]
    edges = {0, len(tokens), *(bisect_left(starts, one["start"]) for one in doc.get("sents", []))}
    found = [{"tokens": tokens[first:after]} for first, after in pairwise(sorted(edges))]
    return [found[0] | {"spans": doc.get("spans")}, *found[1:]]


def _grouped(record: dict[str, Any]) -> list[Any]:
    """The spans of every span group, which is where a span categoriser puts them."""
    groups = record["spans"].values() if isinstance(record.get("spans"), dict) else []
    return [span for group in groups for span in as_list(group, "a group of spans")]


def _example(groups: bool, record: Any, file: Document, notes: Notes) -> Example:
    match record:
        case {"tokens": list(tokens)} if "text" not in record:
            notes.left_out[_GROUPS] += len(_grouped(record))
            return _of_tokens(tokens)
        case [str(text), dict(given)] | ({"text": str(text)} as given):
            pass
        case _:
            raise ValueError('this should be like ["in Oslo", {"entities": [[3, 7, "LOC"]]}]')
    notes.left_out.update(what for key, what in _NOT_LEARNED.items() if given.get(key))
    spans = spans_in(given, "ents")
    if not groups:
        notes.left_out[_GROUPS] += len(_grouped(given))
    elif spans is not None or isinstance(given.get("spans"), dict):
        notes.left_out[_ENTITIES] += len(spans or [])
        spans = _grouped(given)
    has_offsets = any(isinstance(span, list | dict) for span in spans or [])
    has_tags = bool(given.get("tags") or given.get("pos"))
    if has_tags and has_offsets and file.label not in ("tag", "pos"):
        notes.left_out["lists of tags (--label tag reads them)"] += 1
    elif has_tags or (spans and not has_offsets):
        return _of_lists(given.get("words") or text.split(), None if has_offsets else spans, given)
    if spans is None and file.head.labelled:
        return Example(left_out="records with no list of entities")
    marks, part = records.marks_of(text, spans or [], file, notes), str(given.get("split", ""))
    return Example(text, marks, intent_in(given), part_named(part), by_offsets=True)


def _of_lists(words: Any, ner: list[Any] | None, given: dict[str, Any]) -> Example:
    """Labels with one for each word, as `Example.from_dict` takes them."""
    lists = {"orth": words, "ner": ner, "tag": given.get("tags"), "pos": given.get("pos")}
    lists = {key: as_list(items, "a list of tags") for key, items in lists.items() if items}
    if len(counts := {len(items) for items in lists.values()}) > 1:
        raise ValueError(f"the lists of words and tags have {min(counts)} and {max(counts)} items")
    rows = zip(*lists.values(), strict=True)
    return _of_tokens([dict(zip(lists, row, strict=True)) for row in rows])


def _of_tokens(tokens: list[Any]) -> Example:
    rows = []
    for token in tokens:
        if not isinstance(token, dict) or not isinstance(token.get("orth"), str):
            raise ValueError('a token needs its text, as in {"orth": "Oslo", "ner": "U-LOC"}')
        # spaCy keeps extra spaces and line breaks as tokens, and writes a missing label as "-".
        if token["orth"].strip():
            labels = (None if token.get(key) == "-" else token.get(key) for key in _COLUMNS[1:])
            rows.append([token["orth"], *(as_name(x, "a label") if x else "_" for x in labels)])
    return Example(" ".join(row[0] for row in rows), rows=rows)


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    """spaCy's converter writes `O` for each word of a treebank, whose tags are then the labels."""
    found: list[Example] = []
    for file in files:
        groups = _reads_groups(file)
        found += records.reader(partial(_example, groups), partial(_unpack, groups))([file], notes)
    rows = [row for example in found for row in example.rows]
    has_tags = any(tag != "_" for row in rows for tag in row[2:])
    if has_tags and all(row[1] in (OUTSIDE, "_") for row in rows):
        for example in found:
            example.rows = [[row[0], "_", *row[2:]] for row in example.rows]
    return iter(found)


SPACY = DocumentFormat(records.matcher(_is_ours), _read, columns=_COLUMNS)
