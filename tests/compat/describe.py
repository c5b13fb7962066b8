"""Prints the commands, options and Python API of the Tagwren that runs this file, as JSON."""

import inspect
import json

import click

import tagwren
from tagwren_cli.main import main


def commands(group, prefix=""):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def parameter(found):
    info = found.to_info_dict()
    return {
        "required": info["required"],
        "nargs": info["nargs"],
        "flag": info.get("is_flag", False),
        "default": info["default"] if type(info["default"]) in (str, int, float) else None,
        "choices": sorted(info["type"].get("choices", ())),
    }


def parameters(command):
    """Options by each spelling, and arguments by position."""
    arguments = [found for found in command.params if isinstance(found, click.Argument)]
    options = [found for found in command.params if found not in arguments]
    described = {f"argument {n}": parameter(found) for n, found in enumerate(arguments, 1)}
    return described | {name: parameter(found) for found in options for name in found.opts}


def signature(function):
    return {
        name: {
            "required": found.default is found.empty,
            "position": None if found.kind == found.KEYWORD_ONLY else position,
            "default": found.default if type(found.default) in (str, int, bool) else None,
        }
        for position, (name, found) in enumerate(inspect.signature(function).parameters.items())
    }


def python_api():
    corpus = tagwren.read_corpus("sample:slots")
    trained = tagwren.train(corpus.sentences, features=50)
    tagger, scores = trained.tagger, tagwren.evaluate(trained.tagger, corpus.sentences)
    functions = ["load", "tokenise", "read_corpus", "train", "evaluate", "Tagger", "Sentence"]
    methods = [tagger.tag, tagger.tag_many, tagger.tag_with_confidence, tagger.knows, trained.save]
    methods += [tagger.stream().push, tagger.stream().end_sentence]
    objects = {
        "tagwren": tagwren,
        "corpus": corpus,
        "sentence": corpus.sentences[0],
        "token": tagwren.tokenise("Owls")[0][0],
        "trained": trained,
        "tagger": tagger,
        "info": tagger.info,
        "evaluation": scores,
        "confusion": scores.confusions[0],
        "by_type": next(iter(scores.by_type.values())),
    }
    signatures = {name: signature(getattr(tagwren, name)) for name in functions}
    signatures |= {method.__name__: signature(method) for method in methods}
    return signatures, {
        name: [member for member in dir(value) if not member.startswith("_")]
        for name, value in objects.items()
    }


if __name__ == "__main__":
    signatures, members = python_api()
    described = {name: parameters(command) for name, command in commands(main)}
    print(json.dumps({"commands": described, "signatures": signatures, "members": members}))
