"""A flow whose conditions are a domain's named attributes: what it knows of its data, and its file."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from styleflow_core.domain.attributes import Attribute
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.schema import require_schema, schema_of
from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.cnf import ConditionalFlow, FlowSettings
from styleflow_core.flow.normalisation import ConditionalWhitening
from styleflow_core.networks.coding import Coding, Readings, coding_for
from styleflow_core.storage.tensors import digest, load_tensors, save_tensors

KIND = "flow"
EXAMPLES = 2048
NEIGHBOURS = 3
# How far a condition may go beyond those in the training set, as a share of their span. A reading that saturates
# hides how far from its threshold a picture is, and needs more room.
OVERREACH, SATURATED_OVERREACH = 0.25, 1.3


def codings_of(attributes: Sequence[Attribute], *, raw: bool) -> dict[str, Coding]:
    return {a.name: Coding(a.width) if raw else coding_for(a, harmonics=True) for a in attributes}


class AttributeFlow(nn.Module):
    examples: Tensor
    """Conditions from the training set: which combinations occur."""
    bounds: Tensor
    """(2, conditions): the lowest and highest conditions that it has seen enough of."""
    reach: Tensor
    """The same for the standardised attributes that the training codes themselves imply."""

    def __init__(
        self, cnf: ConditionalFlow, attributes: Sequence[Attribute], signature: Signature | None, *, raw: bool
    ) -> None:
        """A `raw` flow takes readings as they are, like the authors'. Others take them coded."""
        super().__init__()
        self.cnf, self.signature, self.raw = cnf, signature, raw
        self.attributes = {attribute.name: attribute for attribute in attributes}
        self.codings = codings_of(attributes, raw=raw)
        self.columns: dict[str, slice] = {}
        conditions = 0
        for name, coding in self.codings.items():
            self.columns[name] = slice(conditions, conditions + coding.width)
            conditions += coding.width
        if conditions != cnf.settings.conditions:
            raise StyleFlowError(
                f"The flow takes {cnf.settings.conditions} conditions, and {', '.join(self.codings)} "
                f"make {conditions}. It belongs to another domain."
            )
        self.register_buffer("examples", torch.zeros(0, conditions))
        self.register_buffer("bounds", torch.tensor([[-torch.inf], [torch.inf]]).repeat(1, conditions))
        self.register_buffer("reach", self.bounds.clone())

    def condition(self, readings: Readings) -> Tensor:
        return torch.cat([coding.encode(readings[name]) for name, coding in self.codings.items()], 1)

    def between(self, first: Tensor, second: Tensor, share: float) -> Tensor:
        """Conditions that share of the way along. Those that are equal stay exactly so."""
        parts = [
            self.codings[name].between(first[:, at], second[:, at], share)
            for name, at in self.columns.items()
        ]
        return torch.where(first == second, first, torch.cat(parts, 1))

    def mahalanobis(self, ws: Tensor) -> float:
        """The distance from the data's mean to the attributes that a code's most extreme rows imply, in deviations.

        Generators break where several extremes meet, though each alone would be fine. The paper's layout has no
        regression to read this from, and gives 0.
        """
        if not isinstance(self.cnf.first, ConditionalWhitening):
            return 0.0
        # A rare attribute lies many deviations out even in the data, so its own extreme counts as three.
        scale = (self.cnf.standardise(self.bounds).abs().amax(0) / 3).clamp_min(1)
        # A projected code's single rows are noisy, so each counts with its neighbours.
        implied = self.cnf.first.implied(ws).unfold(0, min(NEIGHBOURS, len(ws)), 1).mean(2)
        return (implied / scale).norm(dim=1).max().item()

    def beyond_reach(self, name: str, rows: Tensor) -> float:
        """How many deviations the mean of some rows of W+ lies beyond the data's extremes, in one attribute."""
        if not isinstance(self.cnf.first, ConditionalWhitening):
            return 0.0
        implied = self.cnf.first.implied(rows.mean(0))
        return (implied - implied.clamp(*self.reach))[self.columns[name]].abs().max().item()

    def room(self, name: str, reading: Tensor) -> tuple[Tensor, Tensor]:
        """The largest steps down and up that an attribute's condition may take."""
        coding, (low, high) = self.codings[name], self.bounds[:, self.columns[name]]
        if coding.width != reading.shape[1]:  # an angle has no ends
            return reading - torch.inf, reading + torch.inf
        margin = (OVERREACH if coding.standardised else SATURATED_OVERREACH) * (high - low)
        return (low - margin - coding.encode(reading)).clamp_max(0), (
            high + margin - coding.encode(reading)
        ).clamp_min(0)

    def deviation(self, name: str) -> float:
        """Of an attribute's condition in the data. It is infinite for an angle, or if the flow keeps no examples."""
        if not len(self.examples) or self.codings[name].width != self.attributes[name].width:
            return math.inf
        return self.examples[:, self.columns[name]].std(0).norm().item()

    def remember(self, w: Tensor, conditions: Tensor) -> None:
        """After the normalisation is fitted."""
        self.examples = conditions[:EXAMPLES].clone()
        self.bounds = conditions.quantile(torch.tensor([0.001, 0.999]), 0)
        if isinstance(self.cnf.first, ConditionalWhitening):
            self.reach = self.cnf.first.implied(w).quantile(torch.tensor([0.003, 0.997]), 0)

    def digest(self) -> str:
        """Tells one trained flow from another. In half precision, so that saving it changes nothing."""
        return digest(*(tensor.half() for _, tensor in sorted(self.cnf.state_dict().items())))

    def save(self, path: Path) -> None:
        tensors = {name: t.half() if ".field." in name else t for name, t in self.state_dict().items()}
        details = {
            "settings": self.cnf.settings.model_dump(),
            "attributes": list(self.attributes),
            "schema": schema_of(self.attributes.values()),
            "raw": self.raw,
            "signature": self.signature and self.signature.model_dump(),
        }
        save_tensors(path, KIND, tensors, details)

    @classmethod
    def load(cls, path: Path, domain: Domain) -> Self:
        tensors, details = load_tensors(path, KIND)
        declared = {attribute.name: attribute for attribute in domain.all_attributes}
        if strangers := [name for name in details["attributes"] if name not in declared]:
            raise StyleFlowError(
                f"{path} edits {', '.join(strangers)}, so it is not a flow for {domain.name}."
            )
        require_schema(path, details.get("schema", {}), domain.all_attributes)
        cnf = ConditionalFlow(FlowSettings(**details["settings"]))
        signature = details["signature"] and Signature(**details["signature"])
        flow = cls(cnf, [declared[name] for name in details["attributes"]], signature, raw=details["raw"])
        flow.examples = tensors["examples"]
        flow.load_state_dict({"reach": flow.reach} | tensors, assign=True)
        return flow.eval().requires_grad_(False)
