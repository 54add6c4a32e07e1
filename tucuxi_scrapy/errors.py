"""Failures that are reported in one sentence, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class TucuxiError(Exception):
    """A failure that the user can act on. The message names the cause and the fix."""

    exit_status = 1


class InputError(TucuxiError):
    """A mistake in an argument or an input file."""

    exit_status = 2


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Goes round the import of a library that a plain install lacks."""
    try:
        yield
    except ModuleNotFoundError:
        raise TucuxiError(
            f"{purpose} needs the extra `{extra}`; run `pip install '.[{extra}]'` in Tucuxi's source folder."
        ) from None
