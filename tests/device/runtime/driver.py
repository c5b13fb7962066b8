"""Runs in MicroPython: driver.c's twin, reading the same records from the file it is given."""

# ruff: noqa: PTH123

import binascii
import struct
import sys

from tagwren.emitter import VIPER

import tagwren

STATUSES = {"not a Tagwren": 1, "version": 2, "cut short": 3, "damaged": 4, "malformed": 5}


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
            for number in tagger.numbers(tokens):
                print("word", number)
            tokens = []
        elif tagger and letter == "X":
            for _, tag, start, end in tagger.words(data):
                print("word", tagger.tags.index(tag), start, end)
            for _, kind, start, end in tagger.spans(data) if tagger.tags[0] == "O" else ():
                print("span", start, end, binascii.hexlify(kind.encode()).decode())


with open(sys.argv[1], "rb") as file:
    main(file)
