"""Keeping a project's tokens and those of its model the same.

A model's file names the tokeniser's rules, `english` or `none`, by which raw text is split for it.
The model has to learn from tokens that those rules make. A model with intents has the rules for
commands, and so does its project.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from tagwren.active.project.records import Answer, PoolSentence
from tagwren.active.selection.scheme import Scheme
from tagwren.corpus.sentence import Sentence
from tagwren.modelfile.header import CONTRACTIONS
from tagwren.text.offsets import bounds_in, find_bounds, spells
from tagwren.text.passage import Passage
from tagwren.text.spans import OUTSIDE, to_iob2
from tagwren.text.tokeniser import COMMAND_RULES, Rules, split_words
from tagwren.text.tokens import composed

_GAP_BEFORE_CLITIC = re.compile(r"(?<=\w) (?=(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b)", re.IGNORECASE)
_SPLIT_AS_ENGLISH = re.compile(r"\w - \w|\d [ap]m\b", re.IGNORECASE)

_log = logging.getLogger(__name__)


def _text(sentence: PoolSentence) -> str:
    """The source text or, without one, the tokens as someone would type them."""
    return sentence.text or _GAP_BEFORE_CLITIC.sub("", " ".join(sentence.tokens))


def _split(text: str, rules: Rules) -> tuple[str, ...]:
    return tuple(map(composed, split_words(text, *rules)))


def as_command(passage: Passage) -> Passage:
    """An utterance in the tokens of a model with intents, however its file had split it."""
    written = passage.written
    written = written if written and spells(written, passage.tokens) else None
    text = _text(PoolSentence(0, tuple(passage.tokens), False, written))
    return Passage(list(_split(text, COMMAND_RULES)), written=text)


def _misfits(sample: Sequence[PoolSentence], rules: Rules) -> list[str]:
    """The tokens that these rules would not make from their sentence's text."""
    found = []
    for sentence in sample:
        text = _text(sentence)
        if (made := _split(text, rules)) != sentence.tokens:
            theirs, ours = set(find_bounds(text, made) or ()), bounds_in(text, sentence.tokens)
            found += [t for t, at in zip(sentence.tokens, ours, strict=True) if at not in theirs]
    return found


def best_contractions(sample: Sequence[PoolSentence]) -> str:
    """The rules that make most of a pool's tokens."""
    english, none = (len(_misfits(sample, Rules(name))) for name in ("english", "none"))
    if english != none:
        return "english" if english < none else "none"
    # Without its source text, `Port - Arle` fits both, but only English's rules split it so.
    likely = any(one.text or _SPLIT_AS_ENGLISH.search(" ".join(one.tokens)) for one in sample)
    return "english" if likely else "none"


def report_misfits(sample: Sequence[PoolSentence], rules: Rules) -> None:
    if misfits := _misfits(sample, rules):
        _log.warning(
            "Raw text is split otherwise than %s of the %s tokens checked, such as %r. The pool "
            "keeps its tokens; to match them all, give the model text that is already in tokens.",
            f"{len(misfits):,}",
            f"{sum(len(sentence.tokens) for sentence in sample):,}",
            next((t for t in misfits if _split(t, rules) != (t,)), misfits[0]),
        )


def as_tagged(given: Answer, scheme: Scheme, rules: Rules) -> list[Sentence]:
    """A person's labels on the tokens that the model will be given, those of the pool first."""
    source, spans = given.sentence, scheme.spans
    answer = Sentence(given.tokens, scheme.labels(given.persons_tags), scheme.intent(given.intent))
    text = _text(source)
    made = _split(text, rules)
    if made == answer.tokens or find_bounds(text, made) is None:
        return [answer]
    if made == source.tokens:  # A person split or merged tokens, which the model cannot.
        return [_moved(answer, text, made, spans)]
    both = [rules._replace(contractions=name) for name in CONTRACTIONS]
    if all(any(_split(t, each) == (t,) for each in both) for t in source.tokens):
        # The pool mixes the two rules. The model may be given its tokens, or raw text.
        return [answer, _moved(answer, text, made, spans)]
    return [answer]  # Another tokeniser's, such as Chinese words.


def _moved(answer: Sentence, text: str, tokens: tuple[str, ...], spans: bool) -> Sentence:
    """Each new token takes the label of the old one that covers most of it. A span beats O."""
    owners: list[int | None] = [None] * len(text)
    for index, (start, end) in enumerate(bounds_in(text, answer.tokens)):
        owners[start:end] = [index] * (end - start)
    named = [spans and label not in (None, OUTSIDE) for label in answer.labels]
    labels: list[str | None] = []
    before = None
    for start, end in bounds_in(text, tokens):
        inside = [index for index in owners[start:end] if index is not None]
        chosen = max(dict.fromkeys(inside), key=lambda index: (named[index], inside.count(index)))
        label = answer.labels[chosen]
        if label and named[chosen]:
            first = chosen
            while first > inside[0] and answer.labels[first] == f"I-{label[2:]}":
                first -= 1
            begins = first != before and answer.labels[first] == f"B-{label[2:]}"
            label = f"{'B' if begins else 'I'}-{label[2:]}"
        labels.append(label)
        before = inside[-1]
    return replace(answer, tokens=tokens, labels=to_iob2(labels) if spans else tuple(labels))
