"""Runs in MicroPython: driver.c's twin, reading the same records from the file it is given."""

# ruff: noqa: PTH123

import binascii
import struct
import sys

from tagwren.emitter import VIPER

import tagwren

STATUSES = {"not a Tagwren": 1, "version": 2, "cut short": 3, "damaged": 4, "malformed": 5}


def print_percent(kind, percent):
    print(kind, -1 if percent is None else percent)


def tag_text(tagger, text):
    for _, tag, start, end, percent in tagger.words(text, confidence=True):
        print("word", tagger.tags.index(tag), start, end)
        print_percent("percent", percent)
    if tagger.tags[0] == "O":
        for _, kind, start, end, percent in tagger.spans(text, confidence=True):
            print("span", start, end, binascii.hexlify(kind.encode()).decode())
            print_percent("span-percent", percent)


def main(records):
    print("viper" if VIPER else "plain")
    tagger, tokens = None, []
    while head := records.read(5):
        letter, length = struct.unpack("<BI", head)
        letter, data = chr(letter), records.read(length)
        if letter == "M":
            try:
                tagger, status = tagwren.Tagger(data), 0
            except tagwren.ModelError as error:
                tagger, [status] = None, [n for words, n in STATUSES.items() if words in str(error)]
            print("status", status)
        elif tagger and letter == "T":
            tokens.append(data)
        elif tagger and letter in "EF":
            for number, percent in tagger.numbers(tokens, confidence=True):
                print("word", number)
                print_percent("percent", percent)
            tokens = []
        elif tagger and letter == "X":
            tag_text(tagger, data)


with open(sys.argv[1], "rb") as file:
    main(file)
