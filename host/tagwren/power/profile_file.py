"""Reading and writing a profile's TOML."""

from dataclasses import asdict
from typing import Any

import tomlkit

from tagwren.io import FileKind, Output, StrPath, TagwrenError
from tagwren.io.settings import SettingsFile
from tagwren.power.profile import Profile, profile_path

FORMAT_VERSION = 2
PROFILE_FILE = FileKind("a power profile", rb"(?i)\[\[steps\]\]")

_SETTINGS = SettingsFile(
    "profile", FORMAT_VERSION, None, "Add it; docs/profiles.md shows a whole profile."
)


def load_profile(name_or_path: StrPath) -> Profile:
    """A built-in board by name, or a profile from its file."""
    path = profile_path(name_or_path)
    profile, _ = _SETTINGS.read(Profile, path, name=path.stem)
    try:
        for latency in profile.latencies:
            profile.step(latency.mhz)
    except TagwrenError as error:
        raise TagwrenError(f"{path}, latencies: {error}") from error
    return profile


def render(profile: Profile) -> str:
    """The TOML that `load_profile` reads back to the same profile."""
    document = tomlkit.document()
    document.add(tomlkit.comment("A Tagwren board profile, for `plan` and `simulate --profile`."))
    tables = asdict(profile)
    if profile.core and profile.core.miss_time:
        del tables["core"]["miss_penalty"]
    document.update({"format_version": FORMAT_VERSION, **_toml_value(tables)})
    return tomlkit.dumps(document)


def _toml_value(value: Any) -> Any:
    """`value` without its empty fields, and with each figure on one line."""
    if isinstance(value, tuple):
        return [_toml_value(item) for item in value]
    if isinstance(value, float):
        return float(value)  # Not numpy's.
    if not isinstance(value, dict):
        return value
    fields = {key: _toml_value(item) for key, item in value.items() if item is not None}
    fields = {key: item for key, item in fields.items() if item != "" and item != []}
    if "value" not in fields:
        return fields
    inline = tomlkit.inline_table()
    inline.update(fields)
    return inline


def write_profile(profile: Profile, path: StrPath) -> None:
    Output.of(path).write(render(profile), PROFILE_FILE)
