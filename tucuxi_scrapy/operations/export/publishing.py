"""What a user typed, as it may be shown to other people."""

import re
from collections.abc import Mapping
from typing import Any

from tucuxi_scrapy.crawling.startup.stored_setup import COPIED_INPUTS, PATHS
from tucuxi_scrapy.web.auth.credentials import without_secrets

MAX_INPUT_CHARACTERS = 1000  # of a run's typed seeds, topic or wrapper, which the manifest also has whole

_NOT_SHOWN = ("job", "own")  # the digests of a spider's own arguments would give a short password away
_FOLDERS = re.compile(
    r"(?<![^\s,])(?:file://|~|\.\.?|[A-Za-z]:)?[/\\](?:[^/\\\s][^/\\\n,]*(?<! )[/\\])+"
    r"(?=[^\s,/\\]++(?![/\\]))"  # a name follows
)


def public_input(text: str) -> str:
    """Without secrets in its URLs. Paths lose their folders, which may name their owner."""
    shortened, paths = _FOLDERS.subn("", text.rstrip("/\\"))
    return without_secrets(shortened if paths else text)


def public_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments or settings."""
    return {name: _public_value(name, value) for name, value in values.items() if name not in _NOT_SHOWN}


def _public_value(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public_value(name, each) for key, each in value.items()}
    if isinstance(value, list):
        return [_public_value(name, each) for each in value]
    if not isinstance(value, str):
        return value
    may_be_path = name.isupper() or name in (*PATHS, *COPIED_INPUTS)  # any setting may
    text = public_input(value) if may_be_path else without_secrets(value)
    is_long = name in COPIED_INPUTS and len(text) > MAX_INPUT_CHARACTERS
    return f"{text[:MAX_INPUT_CHARACTERS]}…" if is_long else text
