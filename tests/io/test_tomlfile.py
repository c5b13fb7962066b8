import pytest

from tagwren.io import TagwrenError
from tagwren.io.tomlfile import read_toml


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "a.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "a.toml"

    return save


def test_toml_is_read_as_it_was_meant(saved):
    typed = 'volts = 1,55  # V\nname = “a, b”\nwarm = True\nout = "C:\\data"\nkept = "1,5 “x”"\n'
    assert read_toml(saved(typed.replace("\n", "\r\n").encode("utf-16"))) == {
        "volts": 1.55,
        "name": "a, b",
        "warm": True,
        "out": "C:\\data",
        "kept": "1,5 “x”",
    }


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("a = 1\nmhz = 1,500\n", "line 2: the comma in 1,500 is ambiguous"),
        ("My board\na = 1\n", "line 1: this is not valid TOML.*My board"),
        ("a = 1\na = 2,5\n", "line 2: .*a = 2,5"),
        ("a = [1,\n", "not valid TOML"),
        ("a = " + "[" * 5000, "too deeply"),
    ],
    ids=range(5),
)
def test_broken_toml_names_its_line(saved, typed, cause):
    with pytest.raises(TagwrenError, match=cause):
        read_toml(saved(typed))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("0.1%  # of the shunt", "0.1%"),
        ("/dev/ttyUSB0", "/dev/ttyUSB0"),
        ("C:\\new folder", "C:\\new folder"),
        ("250 mΩ", "250 mΩ"),
        ("1.5, 2, 2,5", [1.5, 2, 2.5]),
        ("[1,5; 2]", [1.5, 2]),
        ("[20ms,1s, 3]", ["20ms", "1s", 3]),
        ("{ 104 = 0,9, 520 = 1,45 }", {"104": 0.9, "520": 1.45}),
    ],
)
def test_values_without_their_quotes_or_brackets(saved, typed, meant, caplog):
    assert read_toml(saved(f"a = {typed}\nb = 1\n")) == {"a": meant, "b": 1}
    assert not caplog.text


def test_decimal_commas_that_toml_takes_for_a_list_get_a_warning(saved, caplog):
    assert read_toml(saved("a = [1,2,3]\nb = [1,5, 3]\n")) == {"a": [1, 2, 3], "b": [1, 5, 3]}
    assert [record.message.split(": ")[0][-6:] for record in caplog.records] == ["line 2"]


@pytest.mark.parametrize("typed", ["2,3", '"2,3"', "2,3 s  # two of them"])
def test_a_decimal_comma_where_a_list_is_usual_gets_a_warning(saved, typed, caplog):
    found = read_toml(saved(f"volts = 1,5\nDeadlines = {typed}\n"), list_keys=["deadlines"])
    assert found["volts"] == 1.5
    [warning] = caplog.messages
    assert "line 2: Deadlines is read as 2.3. A list is written [2, 3]." in warning
