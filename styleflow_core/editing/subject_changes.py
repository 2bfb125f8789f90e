"""A change for one subject of a photo, written with its number first.

>>> for_subject(Change.parse("1:size+=2"))
(1, Change(name='size', value='2', relative=True))
"""

import re

from styleflow_core.editing.changes import Change


def for_subject(change: Change) -> tuple[int | None, Change]:
    """The subject that it names, if any, and the change without it."""
    if named := re.fullmatch(r"([0-9]{1,6})\s*:\s*(.*)", change.name):
        return int(named[1]), change.model_copy(update={"name": named[2]})
    return None, change
