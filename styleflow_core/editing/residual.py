"""The residual correction: a small, learned step beside the flow's, which takes back what an edit drags along.

The flow follows the data, in which an attribute comes with other traits. It also never sees a picture, so it cannot
know what the generator makes of a change to only some rows. The residual is fitted to pictures, and may touch any row.
Commands and files call it `trim`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from styleflow_core.domain.frozen import Frozen
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "trim"
GATES = 32
GATED_SHARE = 0.3  # what depends on the picture has many more weights, so it must learn more slowly
ROW_GAIN = 3.0  # and these few can learn faster


class ResidualSettings(Frozen):
    rows: int
    width: int
    components: int
    """How many of W's principal components it reads and moves along."""
    signature: Signature
    attributes: dict[str, bool] = {}
    """For each that has one, whether raising and lowering it are learned apart."""


class AttributeResidual(nn.Module):
    """Linear in the step, so nothing happens without one. Bounded in the code, which may be a photo's."""

    usual: Tensor
    """The flow's average move for a unit step. Each row takes a share of its own, on top of the layer map's."""

    def __init__(self, settings: ResidualSettings, columns: int, *, two_ways: bool) -> None:
        super().__init__()
        self.two_ways, self.components = two_ways, settings.components
        self.unit = 2 * columns**0.5  # a large step, in deviations
        inputs = 2 * columns if two_ways else columns
        gates = max(GATES // inputs, 4)
        self.gates = nn.Linear(2 * columns + settings.components, gates)
        nn.init.eye_(self.gates.weight)  # the step, and the components that show most
        # The first of the rows moves all of them.
        self.moves = nn.Parameter(torch.zeros(inputs * (1 + gates), (1 + settings.rows) * self.components))
        self.row_gains = nn.Parameter(torch.zeros(2 if two_ways else 1, settings.rows, 1))
        self.register_buffer("usual", torch.zeros(columns, self.components))

    def forward(self, white: Tensor, before: Tensor, step: Tensor) -> Tensor:
        """(rows, components), in deviations."""
        gates = GATED_SHARE * self.gates(torch.cat([step, before, white])).tanh()
        inputs = torch.cat([step.relu(), -(-step).relu()]) if self.two_ways else step
        moves = torch.outer(inputs, torch.cat([gates.new_ones(1), gates])).flatten() @ self.moves
        together, apart = moves.view(-1, self.components).tensor_split([1])
        gains = ROW_GAIN * self.row_gains[int(self.two_ways and step[0] < 0)]
        return together / 2 + apart + gains * (step @ self.usual)


class Residual(nn.Module):
    centre: Tensor
    axes: Tensor
    deviations: Tensor

    def __init__(self, settings: ResidualSettings, flow: AttributeFlow, layer_map: LayerMap) -> None:
        super().__init__()
        self.settings, self.columns, self.flow_mark = settings, flow.columns, _mark(flow)
        self.flow_digest, self.layer_map = flow.digest(), layer_map
        self.register_buffer("centre", torch.zeros(settings.width))
        self.register_buffer("axes", torch.zeros(settings.width, settings.components))
        self.register_buffer("deviations", torch.ones(settings.components))
        self.standardise = flow.cnf.standardise
        self.parts: Sequence[AttributeResidual] = nn.ModuleList()  # type: ignore[assignment]
        for name, two_ways in settings.attributes.items():
            self.add(name, two_ways=two_ways)

    def add(self, name: str, *, two_ways: bool) -> AttributeResidual:
        """A new part, which does nothing yet."""
        columns = self.columns[name].stop - self.columns[name].start
        part = AttributeResidual(self.settings, columns, two_ways=two_ways).to(self.centre.device)
        self.parts.append(part)  # type: ignore[attr-defined]
        attributes = self.settings.attributes | {name: two_ways}
        self.settings = self.settings.model_copy(update={"attributes": attributes})
        return part

    def acts(self, before: Tensor, after: Tensor) -> bool:
        """Whether any attribute of its own differs between two conditions."""
        differs = (before != after)[0].tolist()
        return any(any(differs[self.columns[name]]) for name in self.settings.attributes)

    def forward(self, ws: Tensor, before: Tensor, after: Tensor) -> Tensor:
        """What to add to the flow's edit of `ws` (rows, width), from one condition (1, conditions) to another."""
        return self.coloured(self.whitened(ws, before, after))

    def whitened(self, ws: Tensor, before: Tensor, after: Tensor) -> Tensor:
        # Half whitened, so that the wide components, which show most, still count most.
        spreads = (self.deviations * self.deviations[0]).sqrt()
        white = (ws[: (len(ws) + 1) // 2].mean(0) - self.centre) @ self.axes / spreads
        start, end = self.standardise(before)[0], self.standardise(after)[0]
        total = ws.new_zeros(len(ws), len(white))
        for name, part in zip(self.settings.attributes, self.parts, strict=True):
            at = self.columns[name]
            if (step := end[at] - start[at]).any():
                total = total + part(white, start[at], step / part.unit)
        return total

    def coloured(self, white: Tensor) -> Tensor:
        return (white * self.deviations) @ self.axes.T

    def fitted_to(self) -> dict[str, Any]:
        """The flow's weights, and the rows and gains of its attributes."""
        names = set(self.settings.attributes)
        rows = self.layer_map.model_dump(mode="json", include={"subsets": names, "falling": names})
        return {"flow": self.flow_digest, "layer_map": rows}

    def save(self, path: Path) -> None:
        details = {
            "settings": self.settings.model_dump(),
            "flow": self.flow_mark,
            "fitted_to": self.fitted_to(),
        }
        save_tensors(path, KIND, self.state_dict(), details, half=True)

    @classmethod
    def load(cls, path: Path, flow: AttributeFlow, layer_map: LayerMap, generator: Signature) -> Self:
        tensors, details = load_tensors(path, KIND)
        settings, mark = ResidualSettings(**details["settings"]), _mark(flow)
        stale = StyleFlowError(
            f"{path} was fitted to another generator, flow or layer map. Delete it, and run `styleflow train trim`."
        )
        same_data = len(details["flow"]) == len(mark) and torch.allclose(
            torch.tensor(details["flow"]), torch.tensor(mark), atol=1e-4
        )
        if not (same_data and settings.signature.same_or_tuned(generator)):
            raise stale
        residual = cls(settings, flow, layer_map)
        if "fitted_to" in details and details["fitted_to"] != residual.fitted_to():
            raise stale
        residual.load_state_dict(tensors)
        return residual.to(flow.bounds.device).requires_grad_(False)


def _mark(flow: AttributeFlow) -> list[float]:
    """Tells flows of different training sets apart."""
    return [*flow.cnf.condition_mean.tolist(), flow.cnf.first.centre.norm().item()]
