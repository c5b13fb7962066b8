"""The reference, the C and the commands each keep every rule for a file with intents."""

from support import cli
from support.command_loader_rules import UTTERANCE, expectations, files
from support.runtimes import HOST_REFUSALS


def test_the_reference():
    for (name, status, _), outcome in zip(files(), expectations()[1], strict=True):
        assert outcome.status == status, name


def test_c(c_api):
    cases, expected = expectations()
    for (name, _, _), outcome, reference in zip(files(), c_api(cases), expected, strict=True):
        assert outcome == reference, name


def test_the_commands(tmp_path):
    path = tmp_path / "m.twm"
    for name, status, data in files():
        path.write_bytes(data)
        for command in (["inspect"], ["tag", "--output", "json"]):
            result = cli(*command, path, stdin=" ".join(UTTERANCE), status=int(status != "ok"))
            if status != "ok":
                [line] = result.output.splitlines()
                assert HOST_REFUSALS[status] in line and "m.twm" in line, name
