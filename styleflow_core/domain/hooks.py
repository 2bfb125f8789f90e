"""The hook that plugins implement. They register under the entry-point group `styleflow`."""

import pluggy

from styleflow_core.domain.declaration import Domain

PROJECT = "styleflow"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def styleflow_domains() -> list[Domain]:  # type: ignore[empty-body]
    """The plugin's domains. Called for every command, so load no weights and do not import torch."""
