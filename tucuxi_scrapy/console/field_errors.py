"""Errors that name the form's field in which the mistake is."""

from collections.abc import Iterator
from contextlib import contextmanager

from tucuxi_scrapy.errors import InputError


class FieldError(InputError):
    """A template gives the focus to the field whose label is `error.label`."""

    def __init__(self, label: str, message: str) -> None:
        super().__init__(f"{label}: {message}")
        self.label = label


@contextmanager
def in_field(label: str) -> Iterator[None]:
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        raise FieldError(label, str(error)) from None
