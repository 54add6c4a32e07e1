"""Classes by name: Tucuxi's own, and those that a setting adds."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from inspect import isabstract
from typing import Any, Generic, Protocol, TypeVar

from tucuxi_scrapy.errors import InputError

Base = TypeVar("Base")


class HasSettings(Protocol):
    def getdict(self, name: str) -> dict[Any, Any]: ...


@dataclass(frozen=True)
class Registry(Generic[Base]):
    """The setting maps names to classes or their import paths. None takes a name out."""

    noun: str
    setting: str
    base: type[Base]
    built_in: Mapping[str, str]

    def load(self, name: str, settings: HasSettings | None) -> type[Base]:
        try:
            named = {**self.built_in, **(settings.getdict(self.setting) if settings else {})}
        except (ValueError, TypeError):
            raise InputError(f'{self.setting} is not a dict; write {{"name": "module.Class"}}.') from None
        if (path := named.get(name)) is None:
            names = ", ".join(name for name in named if named[name])
            raise InputError(f"There is no {self.noun} {name[:80]!r}; use one of {names}.")
        try:
            found = pkgutil.resolve_name(path) if isinstance(path, str) else path
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"Cannot load the {self.noun} {path} ({error}); check {self.setting}.") from None
        if not (isinstance(found, type) and issubclass(found, self.base)) or isabstract(found):
            methods = "".join(
                f" and write {method}" for method in getattr(self.base, "__abstractmethods__", ())
            )
            raise InputError(
                f"{path} is not a {self.noun}; extend {self.base.__module__}.{self.base.__name__}{methods}."
            )
        return found
