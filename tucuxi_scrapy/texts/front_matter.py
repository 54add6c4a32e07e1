"""The YAML block with which a Markdown file begins."""

import json
import re

# What YAML forbids or takes for a line break, and what a viewer that knows no front matter would render as
# HTML, a link or an image.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff<]|(?<=\])\(")


def front_matter(**values: str | list[str] | None) -> str:
    """With the empty line after it. Empty values are left out, and every other one reads back as text."""
    lines = "".join(f"{name}: {_quoted(value)}\n" for name, value in values.items() if value)
    return f"---\n{lines}---\n\n"


def _quoted(value: str | list[str]) -> str:
    as_json = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()  # which is YAML too
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", as_json)
