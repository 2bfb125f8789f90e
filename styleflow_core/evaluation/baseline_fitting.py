"""Fit the baselines to a data set."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.schema import schema_of
from styleflow_core.editing.baselines import Along, Mover, Through
from styleflow_core.editing.editor import Editor
from styleflow_core.editing.methods import PUBLISHED
from styleflow_core.editing.tasks import Task, declared_tasks
from styleflow_core.errors import StyleFlowError
from styleflow_core.evaluation.bench import Bench
from styleflow_core.evaluation.directions import DirectionFinder
from styleflow_core.evaluation.tuning import Tuner
from styleflow_core.models.baselines import KIND, files_of, is_fitted
from styleflow_core.networks.signatures import signature_of
from styleflow_core.storage.tensors import holds, save_tensors
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.flow import FlowTraining, train_flow

# The paper's layout, objective, optimiser and epochs. Its batches of 5 through Dormand–Prince take hours.
PUBLISHED_TRAINING = FlowTraining(objective="likelihood", batch=32, solver_steps=4)


def tasks_of(editor: Editor, data: Dataset) -> dict[str, Task]:
    """The domain's own, or else each attribute once."""
    tasks = declared_tasks(editor, editor.domain.evaluation_edits)
    return tasks or {name: _usual_task(each, data) for name, each in editor.flow.attributes.items()}


def _usual_task(attribute: Attribute, data: Dataset) -> Task:
    return Task.usual(attribute, data.readings[attribute.name].std().item())


def fit_baselines(bench: Bench, data: Dataset, folder: Path, methods: Sequence[str], pictures: int) -> None:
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
            task = scored.get(name) or _usual_task(attribute, data)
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
