"""Failures that are reported in one sentence, without a traceback."""


class TucuxiError(Exception):
    """A failure that the user can act on. The message names the cause and the fix."""

    exit_status = 1


class InputError(TucuxiError):
    """A mistake in an argument or an input file."""

    exit_status = 2
