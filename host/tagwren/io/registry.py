"""A table of one kind of thing, such as the learners or the meters."""

import pkgutil
from collections.abc import Mapping
from typing import Generic, TypeVar

from tagwren.io.errors import TagwrenError

T = TypeVar("T")


class Registry(Generic[T]):
    """Each name has a `module:object` within `package`, and a title.

    An object is imported only when it is used, so that `--help` can list them all at no cost.
    """

    def __init__(self, kind: str, package: str, entries: Mapping[str, tuple[str, str]]) -> None:
        self._kind, self._package, self._entries = kind, package, entries
        self.names = tuple(entries)
        self.titles = {name: title for name, (_, title) in entries.items()}

    def __getitem__(self, name: str) -> T:
        if name not in self._entries:
            known = ", ".join(self.names)
            raise TagwrenError(f"There is no {self._kind} {name!r}. Use one of {known}.")
        return pkgutil.resolve_name(f"{self._package}.{self._entries[name][0]}")

    def describe(self) -> str:
        return "; ".join(f"{name}: {title}" for name, title in self.titles.items())
