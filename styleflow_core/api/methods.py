"""The editing method that a name stands for."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from styleflow_core.api.parts import Parts
from styleflow_core.editing.editor import Editor
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.evaluation.methods import DEFAULT, METHODS

if TYPE_CHECKING:
    from styleflow_core.evaluation.rivals import Rival


def rivals_folder(parts: Parts) -> Path:
    """Beside the layer map, since rivals too belong to one generator."""
    if parts.manifest.layer_map is None:
        raise StyleFlowError("This model has no layer map yet. Run `styleflow fit` on its generator.")
    return parts.manifest.layer_map.path.parent / "rivals"


def method_of(parts: Parts, method: str) -> "Editor | Rival":
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    return parts.editor if method == DEFAULT else _rival(parts, method)


@lru_cache(maxsize=len(METHODS))
def _rival(parts: Parts, method: str) -> "Rival":
    from styleflow_core.evaluation.rival_files import is_fitted, load_rival  # most edits never need it

    if not is_fitted(rivals_folder(parts), method):
        raise StyleFlowError(f"This model has no {method} yet. Fit it with `styleflow train rivals`.")
    return load_rival(rivals_folder(parts), method, parts.editor, parts.signature)
