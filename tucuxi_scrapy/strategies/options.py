"""The arguments that decide the order of links."""

from pydantic import BaseModel


class LinkOptions(BaseModel):
    """A description completes the sentence "Give …"."""
