"""`make fuzz`: coverage-guided fuzzing of the frame parser and the model loader, under ASan and
UBSan. Needs clang with libFuzzer. Inputs and findings stay in build/fuzz for the next run."""

import argparse
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import tagwren
from support.random_cascades import random_cascade
from support.random_commands import random_commands
from tagwren.boards.protocol import Command, Frame, encode_frame, text_items, words
from tagwren.corpus.reading import read_corpus
from tagwren.modelfile.header import NUMBERED_LEARNERS
from tagwren.toolchain.compiler import STRICT_FLAGS

ROOT = Path(__file__).resolve().parents[3]
LONG_PIECE, RESTART, WRAPPED = 0x7E, b"\x7f", 0x80  # As in frames.c.
BUILDS = ("-O2", "-Os")  # The runtime has other loops where it is built for size.


def small_models():
    """Every kernel and decoder, with spans and without."""
    for path, normalise in (("sample:pos", "none"), ("sample:slots", "speech")):
        sentences = read_corpus(path).sentences[:40]
        for learner, layout in (("nb", "dense"), *((name, "packed") for name in NUMBERED_LEARNERS)):
            for templates in ("paper", "rich"):
                options = {"learner": learner, "layout": layout, "templates": templates}
                yield tagwren.train(sentences, features=40, normalise=normalise, **options).tagger
        for either in ("none", "speech"):
            options = {"learner": "cascade", "budget": "3KB", "normalise": either}
            yield tagwren.train(sentences, **options).tagger
    for seed in range(40):
        yield tagwren.Tagger(random_cascade(seed, plain=seed < 8))
    for seed in range(24):
        reading = seed % 4 if seed < 8 else None
        yield tagwren.Tagger(random_commands(seed, plain=seed < 16, reading=reading))


def conversation(tagger):
    """Every command, in an order that succeeds."""
    crc32, padded = int(tagger.info.crc32, 16), tagger.data + b"\xff" * (-len(tagger.data) % 4)
    text = b"".join(text_items([[b"Owls", b"hunt"], [b"at", b"night", b"."]]))
    requests = [(Command.HELLO, words(1)), (Command.BEGIN, words(len(tagger.data), crc32))]
    requests += [
        (Command.WRITE, words(at) + padded[at : at + 512]) for at in range(0, len(padded), 512)
    ]
    requests += [
        (Command.ACTIVATE, b""),
        (Command.TAG, words(3) + text),
        (Command.SET_CLOCK, words(1)),
        (Command.LOAD_JOB, words(0) + "Owls don't hunt. Über 3".encode()),
        (Command.TIME_JOB, words(2)),
        (Command.REPEAT, words(5000, 0, 100, 1, 2)),
        (Command.LOAD_JOB, words(0) + text),
        (Command.TIME_JOB, words(1)),
        (Command.JOB_TAGS, words(0)),
        (Command.REPEAT, words(5000, 0, 100, 2, 1)),
        (Command.REPEAT, words(50_000, 0, 100, 1, 1 << 8)),
        (Command.COUNTS, words(0)),
        (Command.REPEAT, words(50_000, 0, 100, 0, 2 << 8)),
        (Command.COUNTS, words(0)),
        (Command.COUNTS, words(1)),
        (Command.ROLLBACK, words(crc32)),
    ]
    pieces = []
    for serial, (command, payload) in enumerate(requests):
        body = struct.pack("<BH", command, serial) + payload
        pieces.append(struct.pack("<BH", WRAPPED | LONG_PIECE, len(body)) + body)
    raw = encode_frame(Frame(Command.STATUS, 99))
    return b"".join(pieces) + RESTART + bytes([len(raw)]) + raw


def with_utterance(tagger):
    """model.c takes names and an utterance from the input's end."""
    utterance = b"the owl\0Oslo\0 the owl hunts at half past 7 pm, -1.5 hours and two hundred"
    return tagger.data + ((b"x\0" + utterance).ljust(160) if tagger.info.intents else b"")


SEEDS = {"frames": conversation, "model": with_utterance}


def write_seeds(targets, folder):
    for number, tagger in enumerate(small_models()):
        for target in targets:
            (folder / target).mkdir(parents=True, exist_ok=True)
            (folder / target / f"seed-{number}").write_bytes(SEEDS[target](tagger))


def fuzz(target, seconds, folder, optimise):
    parts = [ROOT / "device/runtime", ROOT / "device/store", ROOT / "device/agent"]
    sources = [Path(__file__).with_name(f"{target}.c")]
    sources += [source for part in parts for source in sorted(part.glob("*.c"))]
    fuzzer = folder / f"fuzz-{target}"
    build = ["clang", *STRICT_FLAGS, "-g", optimise, "-fsanitize=fuzzer,address,undefined"]
    build += ["-fno-sanitize-recover=all", *(f"-I{part}" for part in parts)]
    subprocess.run([*build, *sources, "-o", fuzzer], check=True)
    options = [f"-max_total_time={max(seconds, 1)}", "-max_len=16384", "-timeout=25"]
    options += ["-print_final_stats=1", f"-artifact_prefix={folder}/{target}-"]
    return subprocess.run([fuzzer, *options, folder / target], check=False).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SEEDS)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/fuzz")
    given = parser.parse_args()
    if not shutil.which("clang"):
        sys.exit("Fuzzing needs clang and libFuzzer. On Debian: apt install clang libclang-rt-dev")
    targets = [given.only] if given.only else SEEDS
    write_seeds(targets, given.folder)
    survived = {
        f"{target} {optimise}": fuzz(target, given.seconds // len(BUILDS), given.folder, optimise)
        for target in targets
        for optimise in BUILDS
    }
    for target, whole in survived.items():
        print(f"{target}: {'survived' if whole else f'FAILED; the input is in {given.folder}'}")
    sys.exit(not all(survived.values()))


if __name__ == "__main__":
    main()
