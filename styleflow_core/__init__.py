"""Edit a picture by naming what should change. Start with `load`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from styleflow_core.errors import StyleFlowError, StyleFlowWarning

if TYPE_CHECKING:
    from styleflow_core.api.evaluating import evaluate, evaluate_photos
    from styleflow_core.api.flows import Flow, load_flow, train_flow
    from styleflow_core.api.model import Model, load
    from styleflow_core.api.picture import Picture
    from styleflow_core.photos.sheets import save_sheet

__all__ = [
    "Flow",
    "Model",
    "Picture",
    "StyleFlowError",
    "StyleFlowWarning",
    "evaluate",
    "evaluate_photos",
    "load",
    "load_flow",
    "save_sheet",
    "train_flow",
]

_HOMES = {
    "evaluate": "api.evaluating",
    "evaluate_photos": "api.evaluating",
    "Flow": "api.flows",
    "load_flow": "api.flows",
    "train_flow": "api.flows",
    "load": "api.model",
    "Model": "api.model",
    "Picture": "api.picture",
    "save_sheet": "photos.sheets",
}


def __getattr__(name: str) -> Any:
    """These import torch, which listing the domains must not wait for."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
