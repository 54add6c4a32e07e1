"""Commands for the user to paste."""

import os
import shlex
import shutil
import sysconfig
from functools import cache
from pathlib import Path

PROGRAM = "tucuxi"


def command_line(*words: str | Path, cwd: Path | None = None) -> str:
    """It runs from any folder, as each Path is made absolute.

    With `cwd`, it goes there first, and is for another terminal, whose PATH is not known.
    """
    script, on_path = _script(), shutil.which(PROGRAM)
    is_found = not cwd and script and on_path and Path(on_path).samefile(script)
    program = script if script and not is_found else PROGRAM
    line = shlex.join([program, *(word if isinstance(word, str) else str(word.absolute()) for word in words)])
    return f"cd {shlex.quote(str(cwd))} &&\n{line}" if cwd else line


@cache
def _script() -> str | None:
    """That of this installation. A project that runs from an egg has none."""
    schemes = sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
    return shutil.which(
        PROGRAM, path=os.pathsep.join(sysconfig.get_path("scripts", each) for each in schemes)
    )
