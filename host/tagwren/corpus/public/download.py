"""Downloading a corpus's files."""

import json
import re
from collections.abc import Sequence

import requests

from tagwren.corpus.public.datasets import SNIPS_INTENTS
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.writing import format_columns
from tagwren.io import Progress, TagwrenError, silent
from tagwren.text.spans import Span, to_labels

_CONNECT_SECONDS, _READ_SECONDS = 4, 30
_SNIPS_TOKEN = re.compile(r"\w+(?:['’:/.-]\w+)*|[^\w\s]")


class DownloadError(TagwrenError):
    """The cause alone, for the caller to put in a sentence."""


def fetch(url: str, progress: Progress) -> bytes:
    received = bytearray()
    try:
        with requests.get(url, stream=True, timeout=(_CONNECT_SECONDS, _READ_SECONDS)) as reply:
            reply.raise_for_status()
            # A server that compresses states the packed size, which is less than what arrives.
            total = int(reply.headers.get("Content-Length", 0))
            for chunk in reply.iter_content(1 << 16):
                received += chunk
                progress(f"Downloading {url.rpartition('/')[2]}", min(len(received), total), total)
    except requests.HTTPError as error:
        raise DownloadError(f"the server answered {error}") from error
    except requests.RequestException as error:
        raise DownloadError(f"{url} cannot be reached, or broke off") from error
    return bytes(received)


def fetch_all(folder: str, files: Sequence[str], progress: Progress) -> dict[str, bytes]:
    """Each file's bytes by its own name, given its path under the URL `folder`."""
    fetched = {}
    for done, file in enumerate(files, 1):
        fetched[file.rpartition("/")[2]] = fetch(folder + file, silent)
        progress(f"Downloading {len(files)} files", done, len(files))
    return fetched


def fetch_snips(url: str, progress: Progress) -> bytes:
    """Builds the file of columns at `url` from the seven intents' JSON files beside it."""
    folder, _, name = url.rpartition("/")
    pattern = "{0}/{1}/train_{1}_full.json" if "train" in name else "{0}/{1}/validate_{1}.json"
    sentences = []
    for done, intent in enumerate(SNIPS_INTENTS):
        progress(f"Downloading {name}", done, len(SNIPS_INTENTS))
        sentences += snips_sentences(fetch(pattern.format(folder, intent), silent), intent)
    progress(f"Downloading {name}", len(SNIPS_INTENTS), len(SNIPS_INTENTS))
    return "".join(format_columns(s.tokens, s.labels) for s in sentences).encode()


def snips_sentences(data: bytes, intent: str) -> list[Sentence]:
    """Each command is a list of pieces of text, some of which fill a slot."""
    sentences = []
    try:
        # One upstream file spells an emoji as two UTF-16 halves, which is not valid UTF-8.
        halves = data.decode("utf-8", "surrogatepass").encode("utf-16", "surrogatepass")
        for command in json.loads(halves.decode("utf-16", "replace"))[intent]:
            tokens: list[str] = []
            spans = []
            for piece in command["data"]:
                words = _SNIPS_TOKEN.findall(piece["text"])
                if words and (slot := piece.get("entity")):
                    spans.append(Span(len(tokens), len(tokens) + len(words), slot))
                tokens += words
            sentences.append(Sentence(tuple(tokens), tuple(to_labels(spans, len(tokens)))))
    except (ValueError, LookupError, TypeError) as error:
        raise DownloadError(f"the server's file for {intent} is not the published one") from error
    return sentences
