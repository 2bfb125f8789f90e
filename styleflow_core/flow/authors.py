"""The StyleFlow authors' checkpoints, as flows of ours."""

from collections.abc import Mapping
from pathlib import Path

from styleflow_core.checkpoints.reader import read_checkpoint
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.cnf import ConditionalFlow, FlowSettings, Solver

_RENAMED = {
    "chain.0.": "first.",
    "chain.2.": "last.",
    "chain.1.odefunc.diffeq.": "field.",
    "chain.1.": "",
    "._layer.": ".layer.",
    "._hyper_gate.": ".gate.",
    "._hyper_bias.": ".shift.",
}


def load_authors_flow(path: Path) -> ConditionalFlow:
    stored = read_checkpoint(path)
    if not isinstance(stored, Mapping) or "chain.1.sqrt_end_time" not in stored:
        raise StyleFlowError(
            f"{path} is not a flow. Give one from `styleflow train`, or the StyleFlow authors'."
        )
    tensors = {_our_name(str(name)): tensor for name, tensor in stored.items()}
    try:
        layers = sum(name.endswith(".gate.weight") for name in tensors)
        *hidden, width = (len(tensors[f"field.layers.{i}.gate.weight"]) for i in range(layers))
        conditions = tensors["field.layers.0.gate.weight"].shape[1] - 1
        settings = FlowSettings(
            width=width, conditions=conditions, hidden=tuple(hidden), whitened=False, solver=Solver()
        )
        flow = ConditionalFlow(settings)
        ours = flow.state_dict()
        flow.load_state_dict(
            {name: ours[name] if name.startswith("condition_") else tensors[name] for name in ours}
        )
    except (LookupError, ValueError, RuntimeError, TypeError, AttributeError):
        raise StyleFlowError(f"{path} lacks parts of the authors' flow. Download it again.") from None
    return flow.eval().requires_grad_(False)


def _our_name(name: str) -> str:
    for theirs, ours in _RENAMED.items():
        name = name.replace(theirs, ours)
    return name
