"""The hooks that plugins implement. They register under the entry-point group `styleflow`."""

import pluggy

from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.extension import Extension

PROJECT = "styleflow"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def styleflow_domains() -> list[Domain]:  # type: ignore[empty-body]
    """The plugin's domains. Called for every command, so load no weights and do not import torch."""


@hookspec
def styleflow_extensions() -> list[Extension]:  # type: ignore[empty-body]
    """Attributes, models and attribute functions for other plugins' domains. The same holds here."""
