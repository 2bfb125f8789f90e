"""The conditional flow itself, on arrays and by attribute name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.flow.attribute_flow import KIND, AttributeFlow
from styleflow_core.models.arrays import as_readings, as_tensor
from styleflow_core.models.devices import choose_device
from styleflow_core.models.loading import File
from styleflow_core.storage.outputs import check_output
from styleflow_core.storage.tensors import holds

Array = TypeVar("Array", np.ndarray, Tensor)
Labels = Mapping[str, Any]
"""For each attribute's name, one value for all codes or one for each."""
EXACT_BATCH = 16  # an exact trace takes memory for one copy of the batch for each dimension


@dataclass(frozen=True, eq=False, repr=False)
class Flow:
    """Codes are (width,), (N, width) or (N, rows, width). NumPy gives NumPy, and torch gives torch with gradients.

    >>> model = styleflow.load("toy")
    >>> picture = model.from_seed(1)
    >>> z = model.flow.to_noise(picture.latent, picture.attributes)
    >>> w = model.flow.from_noise(z, picture.attributes | {"hue": "red"})
    >>> picture.attributes["hue"] != model.from_latent(w).attributes["hue"] == "red"
    True
    """

    network: AttributeFlow
    domain: Domain

    @property
    def attributes(self) -> list[str]:
        """The names that every call needs."""
        return list(self.network.attributes)

    def to_noise(self, w: Array, attributes: Labels) -> Array:
        """z = Φ⁻¹(w, a)."""
        return self._apply(self.network.cnf.to_noise, w, attributes)

    def from_noise(self, z: Array, attributes: Labels) -> Array:
        """w = Φ(z, a)."""
        return self._apply(self.network.cnf.from_noise, z, attributes)

    def log_prob(self, w: Array, attributes: Labels, *, probes: int | None = None) -> Array:
        """ln p(w | a) in nats, for each w. The trace is exact, or estimated from so many random `probes`."""
        cnf = self.network.cnf
        likelihood = partial(cnf.log_likelihood, probes=probes, steps=cnf.settings.solver.steps)

        def in_batches(w: Tensor, a: Tensor) -> Tensor:
            size = len(w) if probes else EXACT_BATCH
            return torch.cat(list(map(likelihood, w.split(size), a.split(size))))

        return self._apply(in_batches, w, attributes)

    def __repr__(self) -> str:
        return f"Flow({', '.join(self.attributes)})"

    def _apply(self, function: Callable[[Tensor, Tensor], Tensor], given: Array, labels: Labels) -> Array:
        flow, width = self.network, self.network.cnf.settings.width
        codes: Tensor = as_tensor(given, "The codes").to(flow.bounds.device)
        if codes.shape[-1:] != (width,) or codes.ndim > 3:
            raise StyleFlowError(
                f"The codes have shape {tuple(codes.shape)}. Give ({width},), (N, {width}) or (N, rows, {width})."
            )
        count, flat = len(codes) if codes.ndim > 1 else 1, codes.reshape(-1, width)
        readings = as_readings(self.domain, labels, count)
        if missing := [name for name in flow.attributes if name not in readings]:
            raise StyleFlowError(f"The flow also needs {', '.join(missing)}. Give a value for each.")
        conditions = flow.condition({name: readings[name].to(flat.device) for name in flow.attributes})
        with torch.set_grad_enabled(torch.is_grad_enabled() and isinstance(given, Tensor)):
            result = function(flat, conditions.repeat_interleave(len(flat) // count, 0))
        result = result.reshape(codes.shape[:-1] + result.shape[1:])
        return result.to(given.device) if isinstance(given, Tensor) else result.cpu().numpy()


def train_flow(
    w: np.ndarray | Tensor,
    labels: Labels,
    attributes: str | Sequence[Attribute],
    path: File,
    *,
    device: str | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Flow:
    """Train on codes (N, width) and their labels, and save the flow. A run that was stopped resumes.

    `attributes` is a domain's name, or declarations of your own. `settings` are those of `FlowTraining`.
    """
    from styleflow_core.training import flow as training
    from styleflow_core.training.dataset import Dataset

    if strangers := sorted(settings.keys() - training.FlowTraining.model_fields):
        raise unknown("setting", strangers[0], training.FlowTraining.model_fields)
    domain, codes = _domain(attributes), as_tensor(w, "The codes").detach().cpu()
    if codes.ndim == 3 and (codes == codes[:, :1]).all():
        codes = codes[:, 0]
    if codes.ndim != 2:
        raise StyleFlowError(
            f"The codes have shape {tuple(codes.shape)}. A flow learns from one w for each picture: (N, width)."
        )
    readings = {name: each.detach().cpu() for name, each in as_readings(domain, labels, len(codes)).items()}
    check_output(Path(path), partial(holds, kind=KIND), overwrite=overwrite)
    # The first samples are held out, and kept as examples, so arrays that are sorted by label would mislead.
    order = torch.randperm(len(codes), generator=torch.Generator().manual_seed(0))
    data = Dataset(codes[order], {name: each[order] for name, each in readings.items()}, None)
    training.train_flow(
        data, domain.attributes, training.FlowTraining(**settings), Path(path), choose_device(device)
    )
    return load_flow(path, attributes, device=device)


def load_flow(path: File, attributes: str | Sequence[Attribute], *, device: str | None = None) -> Flow:
    """A file from `train_flow`, given the same `attributes`. It needs no generator."""
    domain = _domain(attributes)
    return Flow(AttributeFlow.load(Path(path), domain).to(choose_device(device)), domain)


def _domain(attributes: str | Sequence[Attribute]) -> Domain:
    if isinstance(attributes, str):
        return installed().get(attributes)
    # A flow asks a domain only for its attributes, so this one can do without an attribute function.
    return Domain.model_construct(
        name="these attributes", attributes=tuple(attributes), attribute_functions={}
    )
