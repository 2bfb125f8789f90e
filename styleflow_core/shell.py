"""Commands for a user to paste."""

import os
import re
import shlex
from collections.abc import Sequence


def command_line(words: Sequence[str], *, windows: bool = os.name == "nt") -> str:
    """For this machine's shell. Double quotes are the only kind that both cmd and PowerShell take."""
    if not windows:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w+=:./\\-]+", word) else f'"{word}"' for word in words)
