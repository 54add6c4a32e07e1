"""Python values as JSON, for the requests and items that spiders make. Nothing is ever unpickled."""

import dataclasses
import json
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import reduce
from typing import Any
from uuid import UUID

from itemadapter import ItemAdapter

TAG = "$"
_AS_TEXT: dict[type, Callable[[str], object]] = {
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
    Decimal: Decimal,
    UUID: UUID,
}
_COLLECTIONS = (tuple, set, frozenset, deque)
_MAPPINGS = (dict, OrderedDict, Counter)
_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (int, float, str, list, set, dict)}
_BY_NAME: dict[str, Any] = {kind.__name__: read for kind, read in _AS_TEXT.items()}
_BY_NAME |= {kind.__name__: kind for kind in (*_COLLECTIONS, *_MAPPINGS)}
_BY_NAME["Counter"] = lambda pairs: Counter(dict(pairs))


def encode(value: Any) -> Any:
    """Raises TypeError for a value that would not come back the same."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, str) and not isinstance(value, Enum):  # such as lxml's, in a CrawlSpider's meta
        return str(value)
    if kind is list:
        return [encode(member) for member in value]
    if kind is dict and TAG not in value and all(type(key) is str for key in value):
        return {key: encode(member) for key, member in value.items()}
    if kind in _MAPPINGS:
        return {TAG: kind.__name__, "value": [[encode(key), encode(member)] for key, member in value.items()]}
    if kind is defaultdict and value.default_factory in _FACTORIES.values():
        return {TAG: "defaultdict", "factory": value.default_factory.__name__, "value": encode(dict(value))}
    if kind is bytes:
        return {TAG: "bytes", "value": value.decode("latin-1")}
    if kind in _COLLECTIONS:
        return {TAG: kind.__name__, "value": encode(list(value))}
    if kind in _AS_TEXT:
        return {TAG: kind.__name__, "value": str(value)}
    if _is_item_class(kind) and loaded_class(name_of(kind)) is kind:
        return {TAG: "item", "class": name_of(kind), "value": encode(dict(ItemAdapter(value)))}
    raise TypeError(f"{kind.__name__} cannot be stored")


def decode(stored: Any) -> Any:
    """Raises TypeError for an item whose class is gone or has changed."""
    if isinstance(stored, list):
        return [decode(member) for member in stored]
    if not isinstance(stored, dict):
        return stored
    if TAG not in stored:
        return {key: decode(member) for key, member in stored.items()}
    value = decode(stored["value"])
    if stored[TAG] == "bytes":
        return value.encode("latin-1")
    if stored[TAG] == "defaultdict":
        return defaultdict(_FACTORIES[stored["factory"]], value)
    if stored[TAG] != "item":
        return _BY_NAME[stored[TAG]](value)
    kind = loaded_class(stored["class"])
    if not kind or not _is_item_class(kind):
        raise TypeError(f"{stored['class']} is not a class of items")
    if dataclasses.is_dataclass(kind):  # filled in as it stood, with none of its code run
        item = object.__new__(kind)
        for field in dataclasses.fields(kind):
            object.__setattr__(item, field.name, value.get(field.name))
        return item
    return kind(**value)


def item_as_json(item: Any) -> str:
    """What `encode` cannot keep as it is becomes plain values and text."""
    try:
        return json.dumps(encode(item))
    except TypeError:
        return json.dumps(encode(json.loads(json.dumps(ItemAdapter(item).asdict(), default=str))))


def name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def loaded_class(name: str) -> type | None:
    """Only from modules that the spider has imported, so that stored text imports nothing."""
    module, _, path = name.partition(":")
    found = reduce(lambda owner, part: getattr(owner, part, None), path.split("."), sys.modules.get(module))
    return found if isinstance(found, type) else None


def _is_item_class(kind: type) -> bool:
    return ItemAdapter.is_item_class(kind) and not issubclass(kind, dict)
