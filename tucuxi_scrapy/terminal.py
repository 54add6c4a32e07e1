"""Text from pages, made safe for a terminal."""


def printable(text: str) -> str:
    """Without the characters that would move the cursor or start an escape sequence."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
