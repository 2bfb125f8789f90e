"""The one error and the one warning that users are meant to read."""

import warnings
from collections.abc import Iterable


class StyleFlowError(Exception):
    """A mistake that the user can mend. The message is one line: the cause, then the remedy."""


class StyleFlowWarning(UserWarning):
    """The work was done, but something was left out of it. The message is one line."""


def warn(message: str) -> None:
    warnings.warn(message, StyleFlowWarning, stacklevel=2)


def unknown(kind: str, name: object, valid: Iterable[str]) -> StyleFlowError:
    """The error for a name that is not among the valid ones."""
    return StyleFlowError(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid) or '(none)'}.")
