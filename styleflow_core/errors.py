"""The one error that users are meant to read."""

from collections.abc import Iterable


class StyleFlowError(Exception):
    """A mistake that the user can mend. The message is one line: the cause, then the remedy."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> StyleFlowError:
    """The error for a name that is not among the valid ones."""
    return StyleFlowError(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid) or '(none)'}.")
