"""Edit a picture by naming what should change. Start with `load`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from styleflow_core.errors import StyleFlowError, StyleFlowWarning

if TYPE_CHECKING:
    from styleflow_core.api.evaluating import evaluate
    from styleflow_core.api.loading import load
    from styleflow_core.api.model import Model
    from styleflow_core.api.photo_evaluating import evaluate_photos
    from styleflow_core.api.picture import Picture
    from styleflow_core.api.sheets import save_sheet

__all__ = [
    "Model",
    "Picture",
    "StyleFlowError",
    "StyleFlowWarning",
    "evaluate",
    "evaluate_photos",
    "load",
    "save_sheet",
]

_HOMES = {
    "evaluate": "evaluating",
    "evaluate_photos": "photo_evaluating",
    "load": "loading",
    "Model": "model",
    "Picture": "picture",
    "save_sheet": "sheets",
}


def __getattr__(name: str) -> Any:
    """These import torch, which listing the domains must not wait for."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{_HOMES[name]}"), name)
