"""A folder of fitted rivals. Each has a layer map, and either directions or a flow."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.schema import require_schema, schema_of
from styleflow_core.domain.signature import Signature
from styleflow_core.editing.editor import Editor
from styleflow_core.errors import StyleFlowError
from styleflow_core.evaluation.bench import Bench
from styleflow_core.evaluation.directions import DirectionFinder
from styleflow_core.evaluation.methods import PUBLISHED
from styleflow_core.evaluation.rivals import Along, Mover, Rival, Through
from styleflow_core.evaluation.tasks import tasks_of, usual_task
from styleflow_core.evaluation.tuning import Tuner
from styleflow_core.networks.signatures import signature_of
from styleflow_core.storage.tensors import holds, load_tensors, save_tensors
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.flow import FlowTraining, train_flow

KIND = "directions"
# The paper's layout, objective, optimiser and epochs. Its batches of 5 through Dormand–Prince take hours.
PUBLISHED_TRAINING = FlowTraining(objective="likelihood", batch=32, solver_steps=4)


def files_of(folder: Path, method: str) -> tuple[Path, Path]:
    """The layer map, which is written last, and the weights."""
    return folder / f"{method}.json", folder / f"{method}.safetensors"


def is_fitted(folder: Path, method: str) -> bool:
    return all(file.is_file() for file in files_of(folder, method))


def load_rival(folder: Path, method: str, editor: Editor, signature: Signature) -> Rival:
    rows_file, weights = files_of(folder, method)
    layer_map = LayerMap.read(rows_file)
    if not (layer_map.signature and layer_map.signature.same_or_tuned(signature)):
        raise StyleFlowError(
            f"{rows_file} was fitted to another generator. Run `styleflow train rivals` anew."
        )
    if method == PUBLISHED:
        mover = Through.load(weights, editor)
        return Rival.of(editor, layer_map, dict.fromkeys(mover.editor.flow.attributes, mover))
    directions, details = load_tensors(weights, KIND)
    require_schema(weights, details.get("schema", {}), editor.domain.attributes)
    return Rival.of(editor, layer_map, {name: Along(each) for name, each in directions.items()})


def fit_rivals(bench: Bench, data: Dataset, folder: Path, methods: Sequence[str], pictures: int) -> None:
    """Rows are searched for the attributes that are evaluated. A method that is in `folder` already is kept."""
    attributes = list(bench.attributes.values())
    finder, tuner = DirectionFinder(data, attributes), Tuner(bench, pictures)
    scored = {task.attribute.name: task for task in tasks_of(bench.editor, data).values()}
    for method in methods:
        if is_fitted(folder, method):
            continue
        rows_file, weights = files_of(folder, method)
        if rows_file.exists() and not LayerMap.is_in(rows_file):
            raise StyleFlowError(f"{rows_file} is not StyleFlow's. Choose another folder.")
        if weights.exists() and not holds(weights, "flow" if method == PUBLISHED else KIND):
            raise StyleFlowError(f"{weights} is not StyleFlow's. Choose another folder.")
        if method == PUBLISHED and not weights.exists():
            train_flow(data, attributes, PUBLISHED_TRAINING, weights, bench.generator.w_avg.device)
        flow: list[Mover] = [Through.load(weights, bench.editor)] if method == PUBLISHED else []
        tuned = {}
        for name, attribute in tqdm(bench.attributes.items(), f"rows of {method}"):
            movers = flow or [Along(directions) for directions in getattr(finder, method)(name)]
            task = scored.get(name) or usual_task(attribute, data)
            with torch.no_grad():
                tuned[name] = tuner.tune(task, movers, search_rows=name in scored)
        if not flow:
            chosen = {
                name: each.mover.directions for name, each in tuned.items() if isinstance(each.mover, Along)
            }
            save_tensors(weights, KIND, chosen, {"samples": len(data.w), "schema": schema_of(attributes)})
        LayerMap(
            subsets={name: each.rising for name, each in tuned.items()},
            falling={name: each.falling for name, each in tuned.items() if each.falling},
            signature=signature_of(bench.generator),
        ).write(rows_file)
