"""A small product's commands, written and labelled by a language model, and a model of them."""

from support import ROOT

STORED = ROOT / "tests/stored/models-v2/commands-12KB.twm"
"""Trained on RASA with TRAINING. It has affixes, lists, synonyms and every kind of value."""
READY = "home-assistant/commands-32KB"
"""Trained on templates. It has no affixes, and has names whose value depends on context."""

TRAINING = (
    "--intents",
    "--reject",
    "chatter",
    "--value",
    "length=duration",
    "--value",
    "when=time",
)
RASA = """\
version: "3.1"
nlu:
- intent: light_on
  examples: |
    - Turn on the light in the [kitchen](room)
    - Switch the [hall](room) lights on.
    - Lights on in the [living room](room), please
    - Put the [lounge]{"entity": "room", "value": "Living room"} lamp on
    - Turn on the lights
    - I need light in the [study](room)
- intent: light_off
  examples: |
    - Turn off the light in the [bedroom](room)
    - Switch the [kitchen](room) lights off.
    - Lights off in the [hall](room), please
    - Put the [study](room) lamp out
    - Turn off the lights
    - Make the [living room](room) dark
- intent: set_heat
  examples: |
    - Set the [bedroom](room) to [21](degrees) degrees
    - Make it [nineteen](degrees) degrees in the [study](room)
    - Set the temperature to [twenty two](degrees)
    - Cool the [cellar](room) to [-5](degrees) degrees
    - Heat the [kitchen](room) to [20.5](degrees) degrees
    - Set the [hall](room) temperature to [18](degrees)
- intent: timer
  examples: |
    - Set a timer for [10 minutes](length)
    - Start a timer for [half an hour](length)
    - Set a timer for [two hours and 5 minutes](length)
    - Count down [ninety seconds](length)
    - Set a timer for [an hour and a half](length) called [roast potatoes](title)
    - Start a [3 minute](length) timer called [eggs](title)
- intent: alarm
  examples: |
    - Wake me at [7:30](when)
    - Set an alarm for [half past six](when)
    - Wake me up at [six fifteen in the morning](when)
    - Set an alarm for [5 pm](when)
    - Wake me at [a quarter to eight](when), please
    - I want an alarm at [noon](when)
- intent: stop
  examples: |
    - Stop
    - Stop that now
    - Cancel it
    - Never mind
- intent: chatter
  examples: |
    - What a day it has been
    - The train was late again
    - I think that the soup needs salt
    - Did you see the game?
- lookup: room
  examples: |
    - Kitchen
    - Hall
    - Living room
    - Study
    - Bedroom
    - Cellar
    - Küche
"""
UTTERANCES = (
    "Turn on the light in the kitchen.",
    "switch the LOUNGE lights off",
    "lights on in the Küche, please",
    "turn off the light in the boot room",
    "set the living-room to twenty one degrees",
    "cool the cellar to -5.25 degrees",
    "set the temperature to minus two and a half",
    "set a timer for an hour and a half called Bob's pie",
    "wake me at a quarter to seven pm",
    "set an alarm for 6:45",
    "stop",
    "owls hunt mice at night",
    "?!",
    "turn on the light " * 12,
)
"""Each kind of answer: names, numbers, times, text, rejection, no word, and too many."""
