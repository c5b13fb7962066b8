"""Fetching a corpus's files. Nothing reaches its place in the cache until its checksum is right."""

import hashlib
import json
import re
from pathlib import Path

import requests

from tagwren.corpus.sentence import Sentence
from tagwren.corpus.writing import format_columns
from tagwren.io import Progress, TagwrenError, silent, write_bytes
from tagwren.text.spans import OUTSIDE, Span, to_labels

_CONNECT_SECONDS, _READ_SECONDS = 4, 30
SNIPS_INTENTS = (
    *("AddToPlaylist", "BookRestaurant", "GetWeather", "PlayMusic", "RateBook"),
    *("SearchCreativeWork", "SearchScreeningEvent"),
)
_SNIPS_TOKEN = re.compile(r"\w+(?:['’:/.-]\w+)*|[^\w\s]")


class DownloadError(TagwrenError):
    """The cause alone, for the caller to put in a sentence."""


def file(url: str, sha256: str, target: Path, progress: Progress) -> None:
    _keep(_fetch(url, progress), sha256, target)


def snips(folder_url: str, part: str, sha256: str, target: Path, progress: Progress) -> None:
    """Joins the seven intents' JSON files into one file of columns."""
    pattern = "{0}/train_{0}_full.json" if part == "train" else "{0}/validate_{0}.json"
    sentences = []
    for done, intent in enumerate(SNIPS_INTENTS):
        progress(f"Downloading {target.name}", done, len(SNIPS_INTENTS))
        sentences += snips_sentences(_fetch(folder_url + pattern.format(intent), silent), intent)
    progress(f"Downloading {target.name}", len(SNIPS_INTENTS), len(SNIPS_INTENTS))
    _keep("".join(format_columns(s.tokens, s.labels) for s in sentences).encode(), sha256, target)


def snips_sentences(data: bytes, intent: str) -> list[Sentence]:
    """Each command is a list of stretches of text, some of which fill a slot."""
    sentences = []
    try:
        # One upstream file spells an emoji as two UTF-16 halves, which is not valid UTF-8.
        halves = data.decode("utf-8", "surrogatepass").encode("utf-16", "surrogatepass")
        for command in json.loads(halves.decode("utf-16", "replace"))[intent]:
            tokens: list[str] = []
            labels: list[str] = []
            for stretch in command["data"]:
                words = _SNIPS_TOKEN.findall(stretch["text"])
                slot = stretch.get("entity") if words else None
                tokens += words
                labels += (
                    to_labels([Span(0, len(words), slot)], len(words))
                    if slot
                    else [OUTSIDE] * len(words)
                )
            sentences.append(Sentence(tuple(tokens), tuple(labels)))
    except (ValueError, LookupError, TypeError) as error:
        raise DownloadError(f"the server's file for {intent} is not the published one") from error
    return sentences


def _keep(data: bytes, sha256: str, target: Path) -> None:
    if hashlib.sha256(data).hexdigest() != sha256:
        raise DownloadError("what arrived does not have the published checksum")
    write_bytes(target, data)


def _fetch(url: str, progress: Progress) -> bytes:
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
