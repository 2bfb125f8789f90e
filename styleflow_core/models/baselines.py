"""A model's fitted baselines. Each has a layer map, and either directions or a flow."""

from functools import lru_cache
from pathlib import Path

from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.schema import require_schema
from styleflow_core.domain.signature import Signature
from styleflow_core.editing.baselines import Along, Baseline, Through
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.methods import DEFAULT, METHODS, PUBLISHED
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.models.parts import Parts
from styleflow_core.storage.tensors import load_tensors

KIND = "directions"


def files_of(folder: Path, method: str) -> tuple[Path, Path]:
    """The layer map, which is written last, and the weights."""
    return folder / f"{method}.json", folder / f"{method}.safetensors"


def is_fitted(folder: Path, method: str) -> bool:
    return all(file.is_file() for file in files_of(folder, method))


def load_baseline(folder: Path, method: str, editor: Editor, signature: Signature) -> Baseline:
    rows_file, weights = files_of(folder, method)
    layer_map = LayerMap.read(rows_file)
    if not (layer_map.signature and layer_map.signature.same_or_tuned(signature)):
        raise StyleFlowError(
            f"{rows_file} was fitted to another generator. Run `styleflow train rivals` anew."
        )
    if method == PUBLISHED:
        mover = Through.load(weights, editor)
        return Baseline.of(editor, layer_map, dict.fromkeys(mover.editor.flow.attributes, mover))
    directions, details = load_tensors(weights, KIND)
    require_schema(weights, details.get("schema", {}), editor.domain.attributes)
    return Baseline.of(editor, layer_map, {name: Along(each) for name, each in directions.items()})


def baselines_folder(parts: Parts) -> Path:
    """Beside the layer map, since baselines too belong to one generator."""
    if parts.manifest.layer_map is None:
        raise StyleFlowError("This model has no layer map yet. Run `styleflow fit` on its generator.")
    return parts.manifest.layer_map.path.parent / "rivals"


def method_of(parts: Parts, method: str) -> Editor | Baseline:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    return parts.editor if method == DEFAULT else _baseline(parts, method)


@lru_cache(maxsize=len(METHODS))
def _baseline(parts: Parts, method: str) -> Baseline:
    if not is_fitted(baselines_folder(parts), method):
        raise StyleFlowError(f"This model has no {method} yet. Fit it with `styleflow train rivals`.")
    return load_baseline(baselines_folder(parts), method, parts.editor, parts.signature)
