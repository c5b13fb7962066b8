"""python-crfsuite and NLTK's averaged perceptron, each as a way to train and a way to load."""

import json
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from tagwren.corpus.sentence import Sentence

TagMany = Callable[[Sequence[Sequence[str]]], list[list[str]]]
CRFSUITE_SETTINGS = {"c1": 0.1, "c2": 0.01, "max_iterations": 80}
NLTK_ITERATIONS = 5
_LONG_RUN = re.compile(r"(.)\1\1+")


def _shape(token: str) -> str:
    symbols = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in token
    )
    return _LONG_RUN.sub(r"\1\1", "".join(symbols))


def crfsuite_features(tokens: Sequence[str]) -> list[list[str]]:
    """Eighteen templates. Each token's lower case and shape are worked out once."""
    words = ["<s>", "<s>", *(token.lower() for token in tokens), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(_shape, tokens), "</s>", "</s>"]
    return [
        [
            "bias",
            f"w={word}",
            f"s1={word[-1:]}",
            f"s2={word[-2:]}",
            f"s3={word[-3:]}",
            f"s4={word[-4:]}",
            f"p1={word[:1]}",
            f"p2={word[:2]}",
            f"p3={word[:3]}",
            f"shape={shapes[i]}|{i == 2}",
            f"w-2={words[i - 2]}",
            f"w-1={words[i - 1]}",
            f"w+1={words[i + 1]}",
            f"w+2={words[i + 2]}",
            f"s2-1={words[i - 1][-2:]}",
            f"s2+1={words[i + 1][-2:]}",
            f"shape-1={shapes[i - 1]}",
            f"shape+1={shapes[i + 1]}",
        ]
        for i, word in enumerate(words[2:-2], 2)
    ]


def train_crfsuite(sentences: Sequence[Sentence], path: Path) -> None:
    import pycrfsuite

    trainer = pycrfsuite.Trainer("lbfgs", CRFSUITE_SETTINGS, verbose=False)
    for sentence in sentences:
        trainer.append(crfsuite_features(sentence.tokens), sentence.labels)
    trainer.train(str(path))


def load_crfsuite(path: Path) -> TagMany:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return lambda sentences: [tagger.tag(crfsuite_features(tokens)) for tokens in sentences]


def train_nltk(sentences: Sequence[Sentence], path: Path) -> None:
    from nltk.tag.perceptron import PerceptronTagger

    random.seed(0)  # NLTK shuffles with the global generator.
    tagger = PerceptronTagger(load=False)
    pairs = [list(zip(sentence.tokens, sentence.labels, strict=True)) for sentence in sentences]
    tagger.train(pairs, nr_iter=NLTK_ITERATIONS)
    path.write_text(json.dumps(tagger.encode_json_obj()), encoding="utf-8")


def load_nltk(path: Path) -> TagMany:
    from nltk.tag.perceptron import PerceptronTagger

    tagger = PerceptronTagger.decode_json_obj(json.loads(path.read_text(encoding="utf-8")))
    return lambda sentences: [[tag for _, tag in tagger.tag(tokens)] for tokens in sentences]
