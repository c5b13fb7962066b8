"""A model's intents, slots, names and ways to read values, as the corpus shows them."""

import difflib
import functools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from tagwren.corpus.sentence import Sentence, Value
from tagwren.corpus.slots import Slots
from tagwren.io import TagwrenError
from tagwren.learn.commands.utterances import Filled, Run, Utterance, filled_slots
from tagwren.modelfile.commands import model as limits
from tagwren.modelfile.commands.model import CommandModel, SpanType
from tagwren.modelfile.commands.names import MAX_SENSES, Senses, hash_of, hashed_names
from tagwren.modelfile.commands.number_words import Kind, NumberWords
from tagwren.modelfile.tagset import MAX_TAG_BYTES
from tagwren.text.spans import is_span_label

_LEAST_WORDS = 24
_log = logging.getLogger(__name__)


def is_digits(token: str) -> bool:
    return token.removeprefix("-").replace(".", "", 1).isdecimal() and token.isascii()


def _as_number(value: Value) -> Value:
    is_figure = isinstance(value, str) and is_digits(value)
    return (float(value) if "." in str(value) else int(value)) if is_figure else value


class Scheme:
    """`model` is all of a model but its weights."""

    def __init__(
        self, sentences: Sequence[Sentence], slots: Slots, numbers: NumberWords, reject: str | None
    ) -> None:
        self._numbers, self._reject = numbers, reject
        self._hash = functools.cache(lambda tokens: hash_of(" ".join(tokens)))
        intents = _intents_of(sentences, reject)
        wanted = [sentence for sentence in sentences if sentence.intent != reject]
        filled = Counter(span[2:] for sentence in wanted for span in filled_slots(sentence))
        spans = {Filled(0, 0, *span): count for span, count in filled.items()}
        names = _slots_of(sentences, spans, slots)
        self._slots = {name: number for number, name in enumerate(names)}
        self._intents = {name: number for number, name in enumerate(intents)}
        self._senses = self._senses_of(slots, spans)
        self._check_units(slots, spans)
        opened = {slot for fills in slots.lists.values() for slot in fills}
        readings = self._readings_of(spans) | slots.kinds
        for (_, slot), values in self._senses.items():
            if readings[names[slot]] == "number":
                values[:] = map(_as_number, values)
        self._plain = [SpanType(n, readings[slot], slot in opened) for n, slot in enumerate(names)]
        self._types = self._number_types(spans)
        allowed = defaultdict[str | None, set[int]](set)
        for sentence in wanted:
            allowed[sentence.intent].update(map(self._type_number, filled_slots(sentence)))
        lengths = sorted(sum(bool(self._hash((t,))) for t in s.tokens) for s in wanted)
        lists = {name: sorted(fills & set(names)) for name, fills in slots.lists.items()}
        self.model = CommandModel(
            intents=intents,
            slots=names,
            types=tuple(self._types),
            allowed=tuple(tuple(sorted(allowed[intent])) for intent in intents),
            senses=self._senses,
            lists={name: fills for name, fills in lists.items() if fills},
            number_words=numbers,
            most_words=min(max(lengths[int(0.998 * len(lengths))], _LEAST_WORDS), limits.MAX_WORDS),
            speech=False,
            reject=reject,
        )

    def utterance(self, sentence: Sentence) -> Utterance:
        if sentence.intent == self._reject:
            return Utterance([Run(sentence.tokens)], len(self._intents))
        runs, done = [], 0
        for span in filled_slots(sentence):
            runs += [
                Run(sentence.tokens[done : span.start]),
                Run(span.tokens, self._type_number(span)),
            ]
            done = span.end
        runs.append(Run(sentence.tokens[done:]))
        return Utterance(runs, self._intents[sentence.intent or ""], None not in sentence.labels)

    def is_listed(self, run: Run) -> bool:
        slot = -1 if run.type is None else self.model.types[run.type].slot
        return (self._hash(run.tokens), slot) in self._senses

    def _kinds(self, tokens: Iterable[str]) -> list[Kind | None]:
        words = self._numbers.words
        return [Kind.ONES if is_digits(t) else words.get(t.lower(), (None,))[0] for t in tokens]

    def _senses_of(self, slots: Slots, spans: dict[Filled, int]) -> Senses:
        """The lists' names, and any that the corpus gives a value. The commonest sense is first."""
        senses: Senses = {}
        for slot in slots.names.keys() & self._slots.keys():
            is_read = slots.kinds.get(slot, "text") != "text"
            for hashed, value in hashed_names(slot, slots.names[slot]):
                if is_read and isinstance(value, str) and hash_of(value) == hashed:
                    continue  # An example of a duration, say, and not a name.
                known = senses.setdefault((hashed, self._slots[slot]), [])
                known += [value] * (value not in known)
        counts = Counter[tuple[object, ...]]()
        for span, count in spans.items():
            key = self._hash(span.tokens)
            if span.value is None or key is None:
                continue
            name = key, self._slots[span.slot]
            counts[name, span.value] += count
            if isinstance(span.value, str):
                is_new = hash_of(span.value) != key
            else:
                is_new = not any(kind and kind != Kind.AND for kind in self._kinds(span.tokens))
            if (is_new or name in senses) and span.value not in senses.setdefault(name, []):
                senses[name].append(span.value)
        return {
            name: sorted(values, key=lambda value: -counts[name, value])[:MAX_SENSES]
            for name, values in senses.items()
        }

    def _check_units(self, slots: Slots, spans: Iterable[Filled]) -> None:
        timed = {span.slot for span in spans if Kind.UNIT in self._kinds(span.tokens)}
        for slot in sorted(self._slots.keys() - timed):
            if slots.kinds.get(slot) == "duration":
                _log.warning(
                    f"No example of {slot} holds a unit such as minutes, and a duration needs one. "
                    "Put the unit inside the slot, or give --numbers for another language."
                )

    def _readings_of(self, spans: dict[Filled, int]) -> dict[str, str]:
        """A slot is read as a number if most of its unlisted spans are one, perhaps with a unit."""
        votes = Counter[str]()
        for span, count in spans.items():
            if (self._hash(span.tokens), self._slots[span.slot]) not in self._senses:
                kinds = self._kinds(token for token in span.tokens if self._hash((token,)))
                named = [kind for kind in kinds if kind]
                is_number = named and min(named) <= Kind.FRACTION and max(named) <= Kind.AND
                votes[span.slot] += count if is_number and kinds.count(None) <= 2 else -count
        return {slot: "number" if votes[slot] > 0 else "text" for slot in self._slots}

    def _type_of(self, span: Filled) -> SpanType | None:
        """None if the span does not tell the slot's types apart."""
        plain = self._plain[self._slots[span.slot]]
        senses = self._senses.get((self._hash(span.tokens), plain.slot), [])  # type: ignore[arg-type]
        if senses:
            sense = senses.index(span.value) if span.value in senses else 0
            return plain._replace(sense=sense) if sense else None
        spoken = [Decimal(token) for token in span.tokens if is_digits(token)]
        if plain.reading != "number" or isinstance(span.value, str | None):
            return None
        if len(spoken) != 1 or not spoken[0]:
            return None
        for digits in (5, 4):
            factor = Decimal(f"{Decimal(str(span.value)) / spoken[0]:.{digits}g}").normalize()
            decimals = max(0, -int(factor.as_tuple().exponent))
            if abs(whole := int(factor.scaleb(decimals))) < 1 << 15 and decimals < 256:
                return plain._replace(factor=(whole, decimals))
        return None

    def _number_types(self, spans: dict[Filled, int]) -> dict[SpanType, int]:
        """Each slot's commonest factor is its own type's. Other factors and senses follow."""
        counts = Counter[SpanType]()
        for span, count in spans.items():
            if kind := self._type_of(span):
                counts[kind] += count
        ranked = [kind for kind, _ in counts.most_common()]
        own = [
            next((kind for kind in ranked if kind.slot == plain.slot and not kind.sense), plain)
            for plain in self._plain
        ]
        kept = list(dict.fromkeys([*own, *ranked]))[: limits.MAX_TYPES]
        return {kind: number for number, kind in enumerate(kept)}

    def _type_number(self, span: Filled) -> int:
        return self._types.get(self._type_of(span), self._slots[span.slot])  # type: ignore[arg-type]


def _check_names(names: Sequence[str], what: str, most: int) -> None:
    if len(names) > most:
        raise TagwrenError(
            f"The corpus has {len(names):,} {what}s, and a model holds at most {most}. Check that "
            f"the file was read rightly, or merge rare {what}s."
        )
    for name in names:
        if "\0" in name or len(name.encode()) > MAX_TAG_BYTES:
            raise TagwrenError(
                f"The {what} {name[:40]!r} holds a NUL or is over {MAX_TAG_BYTES} bytes. Rename it."
            )


def _intents_of(sentences: Sequence[Sentence], reject: str | None) -> tuple[str, ...]:
    found = {sentence.intent for sentence in sentences if sentence.intent}
    if reject is not None and reject not in found:
        near = difflib.get_close_matches(reject, found, 1, 0)[:1]
        raise TagwrenError(
            f"No training sentence has the intent {reject!r} that --reject names."
            + "".join(f" The nearest is {name!r}." for name in near)
        )
    intents = tuple(sorted(found - {reject}))
    if not intents:
        raise TagwrenError(
            "No sentence has an intent and words to learn from. Give each an intent, or leave "
            "--intents out."
        )
    _check_names(intents, "intent", limits.MAX_INTENTS)
    return intents


def _slots_of(
    sentences: Sequence[Sentence], spans: Iterable[Filled], slots: Slots
) -> tuple[str, ...]:
    labels = {label for sentence in sentences for label in sentence.labels if label is not None}
    if plain := sorted(label for label in labels if not is_span_label(label)):
        raise TagwrenError(
            f"With intents, a word's label is O or like B-city, and not {plain[0]!r}. Check that "
            "--label names the right column."
        )
    names = tuple(sorted({span.slot for span in spans}))
    _check_names(names, "slot", limits.MAX_TYPES)
    for name, fills in slots.lists.items():
        if not fills & set(names):
            _log.warning(f"No sentence has a slot for the list {name}, so it is left out.")
    return names
