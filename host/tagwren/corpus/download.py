"""Fetching a corpus's files. Nothing reaches its place in the cache until its checksum is right."""

import hashlib
import json
import re
import tempfile
from pathlib import Path

import pooch
import requests

from tagwren.corpus.sentence import Sentence
from tagwren.corpus.spans import OUTSIDE, Span, to_labels
from tagwren.corpus.writing import format_columns
from tagwren.errors import TagwrenError
from tagwren.files import write_bytes
from tagwren.progress import Progress, silent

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


class _Bar:
    """What pooch asks of a progress bar."""

    def __init__(self, stage: str, progress: Progress) -> None:
        self._stage, self._progress = stage, progress
        self.total = self._done = 0

    def update(self, size: int) -> None:
        # A server that compresses states the packed size, which the bytes received outrun.
        self._done = min(self._done + size, self.total)
        self._progress(self._stage, self._done, self.total)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass


def _fetch(url: str, progress: Progress) -> bytes:
    downloader = pooch.HTTPDownloader(
        progressbar=_Bar(f"Downloading {url.rpartition('/')[2]}", progress),
        chunk_size=1 << 16,
        timeout=(_CONNECT_SECONDS, _READ_SECONDS),
    )
    with tempfile.TemporaryFile() as received:
        try:
            downloader(url, received, None)
        except requests.HTTPError as error:
            raise DownloadError(f"the server answered {error}") from error
        except requests.RequestException as error:
            raise DownloadError(f"{url} cannot be reached, or broke off") from error
        received.seek(0)
        return received.read()
