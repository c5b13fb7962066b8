import pytest

from tagwren.io import TagwrenError, units


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (units.parse_size, "32KB", 32768),
        (units.parse_size, " 1.5 kib", 1536),
        (units.parse_size, "4096", 4096),
        (units.parse_count, "11k", 11_000),
        (units.parse_duration, "1,5s", 1.5),
        (units.parse_duration, "20ms", 0.02),
        (units.parse_duration, "2h", 7200),
        (units.parse_duration, "2 Hours", 7200),
        (units.parse_share, "90%", 0.9),
        (units.parse_share, "0", 0),
        (units.parse_energy, "150 µJ", 150e-6),
    ],
)
def test_quantities_are_read_as_people_type_them(parse, text, value):
    assert parse(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["", "fast", "-1s", "0s", "1e999s", "1e-320s", "1,500s", "3 KB"])
def test_doubtful_durations_are_refused(text):
    with pytest.raises(TagwrenError):
        units.parse_duration(text)


def test_rounding_carries_into_the_prefix():
    assert units.format_si(0.00213, "J") == "2.13 mJ"
    assert units.format_si(0.9999, "s") == "1 s"
