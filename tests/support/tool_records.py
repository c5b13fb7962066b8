"""Records in the shapes that labelling tools export, and how a file of them was read."""

import json

from tagwren import read_corpus

IN_OSLO = "in Oslo/B-LOC"


def shown(path, **options):
    """Each sentence, with every label but O."""
    return [
        " ".join(t if x == "O" else f"{t}/{x}" for t, x in zip(s.tokens, s.labels, strict=True))
        for s in read_corpus(path, **options).sentences
    ]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def span(start, end, label, **more):
    return {"start": start, "end": end, "label": label, **more}


def region(start, end, text, label="LOC", control="label"):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"from_name": control, "to_name": "text", "type": "labels", "value": value}


def task(text, *regions, key="text", **more):
    return {"id": 1, "data": {key: text}, "annotations": [{"result": list(regions), **more}]}


GOOD_TASK = task("in Oslo", region(3, 7, "Oslo"))
