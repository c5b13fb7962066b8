"""Trains, tags and simulates in the current folder. Every computer should write the same files."""

from contextlib import redirect_stdout
from pathlib import Path

from tagwren_cli.main import main

POS = "sample:pos --dev sample:pos --label xpos"
SLOTS = "sample:slots --dev sample:slots"
COMMANDS = {
    "nb": f"train {POS} -o nb.twm",
    "maxent": f"train {POS} --learner maxent --budget 4KB -o maxent.twm",
    "cascade": f"train {POS} --learner cascade --budget 4KB -o cascade.twm",
    "crf": f"train {SLOTS} --learner crf --budget 4KB -o crf.twm",
    "spans": f"train {SLOTS} --learner cascade --budget 4KB -o spans.twm",
    "intents": "train commands.yml --intents --reject chatter --budget 8KB -o intents.twm",
    "packed-tags": "tag penn/maxent-32KB said.txt --output json",
    "cascade-tags": "tag penn/cascade-64KB said.txt --output json",
    "span-tags": "tag snips/cascade-32KB said.txt --output json",
    "answers": "tag home-assistant/commands-32KB said.txt --output json",
    "cycles": "simulate penn/cascade-64KB --passages 2 --json",
}

if __name__ == "__main__":
    for name, command in COMMANDS.items():
        with Path(f"{name}.out").open("w", encoding="utf-8") as out, redirect_stdout(out):
            main(command.split(), standalone_mode=False)
