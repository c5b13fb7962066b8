"""One corpus of commands, written in every format that is read.

A command is its intent and its pieces, and a piece is some words with their slot or None.
"""

import json
import random
from itertools import accumulate

COMMANDS = [
    ("fly", [("fly to", None), ("São Paulo", "city"), ("now", None)]),
    ("fly", [("Oslo", "city"), ("Bergen", "city")]),
    ("wake", [("wake me at", None), ("six", "time")]),
    ("stop", [("stop it now", None)]),
]


def many_commands(count):
    draw = random.Random(0)

    def words(most):
        return " ".join(f"w{draw.randrange(5000)}" for _ in range(draw.randint(1, most)))

    return [
        (f"do{n % 7}", [(words(5), None), (words(2), f"slot{n % 5}"), (words(4), None)])
        for n in range(count)
    ]


def rows(pieces):
    return [
        (word, f"{'I' if n else 'B'}-{slot}" if slot else "O")
        for words, slot in pieces
        for n, word in enumerate(words.split())
    ]


def text(pieces):
    return " ".join(words for words, _ in pieces)


def spans(pieces, start=0):
    starts = accumulate((len(words) + 1 for words, _ in pieces), initial=start)
    return [(at, at + len(w), slot) for at, (w, slot) in zip(starts, pieces, strict=False) if slot]


def _marked(pieces, pattern):
    return " ".join(pattern.format(words, slot) if slot else words for words, slot in pieces)


def _lines(line):
    return lambda commands: "".join(line(intent, pieces) + "\n" for intent, pieces in commands)


def _records(record):
    return _lines(lambda intent, pieces: json.dumps(record(intent, pieces), ensure_ascii=False))


def _document(value):
    return lambda commands: json.dumps(value(commands), ensure_ascii=False, indent=1) + "\n"


def _table(pattern, above="", below="", header=""):
    def write(commands):
        return header + "".join(
            above.format(n=n)
            + "".join(pattern.format(*row, i=i, n=n) + "\n" for i, row in enumerate(rows(p), 1))
            + below
            for n, (_, p) in enumerate(commands, 1)
        )

    return write


def _by_intent(commands):
    found = {}
    for intent, pieces in commands:
        found.setdefault(intent, []).append(pieces)
    return found.items()


def _sections(heading, item, start=""):
    return lambda commands: (
        start
        + "".join(
            heading.format(intent) + "".join(item(pieces) + "\n" for pieces in examples)
            for intent, examples in _by_intent(commands)
        )
    )


def _chunks(pieces):
    slots = [{"slot_name": slot, "entity": slot} if slot else {} for _, slot in pieces]
    chunks = [{"text": words} | slot for (words, _), slot in zip(pieces, slots, strict=True)]
    return {"data": [part for chunk in chunks for part in (chunk, {"text": " "})][:-1]}


def _entities(pieces, *keys):
    return [dict(zip(keys, span, strict=True)) for span in spans(pieces)]


def _task(pieces):
    values = [
        {"start": start, "end": end, "text": text(pieces)[start:end], "labels": [slot]}
        for start, end, slot in spans(pieces)
    ]
    result = [{"from_name": "label", "type": "labels", "value": value} for value in values]
    return {"data": {"text": text(pieces)}, "annotations": [{"result": result}]}


def _webanno(commands):
    lines, at, id = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=a.b.NamedEntity|identifier|value", ""], 0, 0
    for n, (_, pieces) in enumerate(commands, 1):
        lines += ["", f"#Text={text(pieces)}"]
        for i, (word, label) in enumerate(rows(pieces), 1):
            id += label.startswith("B-")
            cells = "_\t_" if label == "O" else f"*[{id}]\t{label[2:]}[{id}]"
            lines.append(f"{n}-{i}\t{at}-{at + len(word)}\t{word}\t{cells}\t")
            at += len(word) + 1
    return "\n".join(lines) + "\n"


def _brat(commands):
    whole = "".join(text(pieces) + "\n" for _, pieces in commands)
    starts = accumulate((len(text(pieces)) + 1 for _, pieces in commands), initial=0)
    found = [span for at, (_, p) in zip(starts, commands, strict=False) for span in spans(p, at)]
    lines = [f"T{n}\t{slot} {a} {b}\t{whole[a:b]}\n" for n, (a, b, slot) in enumerate(found, 1)]
    return {"a.txt": whole, "a.ann": "".join(lines)}


def _seq(commands):
    return {
        "seq.in": _lines(lambda _, pieces: text(pieces))(commands),
        "seq.out": _lines(lambda _, pieces: " ".join(x for _, x in rows(pieces)))(commands),
        "label": _lines(lambda intent, _: intent)(commands),
    }


# Each gives a file's text, or a folder's by name.
WRITERS = {
    "batch": _table("{}\t{}\t_", "# sent_id = tw0123abcd-{n}\n", "\n", "word\tlabel\tsuggestion\n"),
    "conllu": _table("{i}\t{}\t_\t_\t_\t_\t_\t_\t_\tNER={}", "# sent_id = {n}\n", "\n"),
    "columns": _table("{}\t{}", below="\n"),
    "csv": _table("{n},{},{}", header="sentence,word,tag\n"),
    "vertical": _table("{}\t{}", '<s n="{n}">\n', "</s>\n", "<doc>\n"),
    "penn": _table("    ({1} {0})", "( (S\n", "  ))\n"),
    "webanno": _webanno,
    "brat": _brat,
    "seq": _seq,
    "slashed": _lines(lambda _, pieces: " ".join(map("/".join, rows(pieces)))),
    "markup": _lines(lambda _, pieces: _marked(pieces, "[{}]({})")),
    "jsonl": _records(lambda _, p: {"text": text(p), "spans": spans(p)}),
    "intent-jsonl": _records(lambda i, p: {"text": text(p), "intent": i, "spans": spans(p)}),
    "massive": _records(lambda i, p: {"intent": i, "annot_utt": _marked(p, "[{1} : {0}]")}),
    "doccano": _records(
        lambda _, p: {
            "text": text(p),
            "entities": _entities(p, "start_offset", "end_offset", "label"),
        }
    ),
    "prodigy": _records(
        lambda _, p: {
            "text": text(p),
            "spans": _entities(p, "start", "end", "label"),
            "answer": "accept",
        }
    ),
    "spacy": _document(lambda commands: [[text(p), {"entities": spans(p)}] for _, p in commands]),
    "label-studio": _document(lambda commands: [_task(pieces) for _, pieces in commands]),
    "intent-csv": lambda commands: (
        "text,intent\n" + _lines(lambda i, p: f"{_marked(p, '[{}]({})')},{i}")(commands)
    ),
    "rasa-yaml": _sections(
        "- intent: {}\n  examples: |\n", lambda p: f"    - {_marked(p, '[{}]({})')}", "nlu:\n"
    ),
    "rasa-markdown": _sections("## intent:{}\n", lambda p: f"- {_marked(p, '[{}]({})')}"),
    "snips-yaml": _sections(
        "---\ntype: intent\nname: {}\nutterances:\n", lambda p: f'  - "{_marked(p, "[{1}]({0})")}"'
    ),
    "rasa-json": _document(
        lambda commands: {
            "rasa_nlu_data": {
                "common_examples": [
                    {
                        "text": text(p),
                        "intent": intent,
                        "entities": _entities(p, "start", "end", "entity"),
                    }
                    for intent, p in commands
                ]
            }
        }
    ),
    "snips-json": _document(
        lambda commands: {
            "intents": {i: {"utterances": list(map(_chunks, e))} for i, e in _by_intent(commands)},
            "entities": {},
        }
    ),
    "snips-benchmark": _document(
        lambda commands: {i: list(map(_chunks, e)) for i, e in _by_intent(commands)}
    ),
}
WITHOUT_SLOTS = {
    "clinc": _document(lambda commands: {"train": [[text(p), i] for i, p in commands]}),
    "hassil": _sections(
        "  {}:\n    data:\n      - sentences:\n",
        lambda p: f"          - {text(p)}",
        "language: en\nintents:\n",
    ),
    "text": _lines(lambda _, pieces: text(pieces)),
    "tokens": _lines(lambda _, pieces: text(pieces)),
}


def save(folder, written, encode=str.encode):
    """The path to read."""
    folder.mkdir(parents=True, exist_ok=True)
    is_folder = isinstance(written, dict)
    for name, content in (written if is_folder else {"corpus": written}).items():
        (folder / name).write_bytes(encode(content))
    return folder if is_folder else folder / "corpus"
