"""Our method with one choice changed at a time. None corrects its result."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.editing.baselines import Baseline, Through
from styleflow_core.editing.editor import Editor
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.flow import FlowTraining, train_flow

UNCORRECTED = "uncorrected"
DEPTHS = (2, 4, 6)
ABLATIONS = {
    "trimmed": "Our flow with its residual, no correction",
    UNCORRECTED: "Our flow alone",
    "all-rows": "Our flow, all rows",
    **{f"joint-{depth}": f"Refitted, {depth} layers" for depth in DEPTHS},
    "single": "Refitted, one flow an attribute",
}


def fit_ablations(editor: Editor, data: Dataset, names: Iterable[str], folder: Path) -> dict[str, Baseline]:
    """For the named attributes. Flows that are in `folder` already are kept."""
    attributes = editor.flow.attributes

    def fitted(stem: str, conditions: Sequence[Attribute], training: FlowTraining) -> Through:
        path = folder / f"{stem}.safetensors"
        if not path.exists():
            train_flow(data, conditions, training, path, editor.flow.bounds.device)
        return Through.load(path, editor)

    own = dict.fromkeys(attributes, Through(editor))
    with_residual = dict.fromkeys(attributes, Through(editor, with_residual=True))
    found = {"trimmed": Baseline(editor, with_residual)} if editor.residual else {}
    found |= {UNCORRECTED: Baseline(editor, own), "all-rows": Baseline.of(editor, LayerMap(subsets={}), own)}
    for depth in DEPTHS:
        joint = fitted(f"joint-{depth}", list(attributes.values()), FlowTraining(layers=depth))
        found[f"joint-{depth}"] = Baseline(editor, dict.fromkeys(attributes, joint))
    alone = {name: fitted(f"single-{name}", [attributes[name]], FlowTraining()) for name in names}
    return found | {"single": Baseline(editor, alone)}
