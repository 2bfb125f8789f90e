"""Reverse encoding and forward editing, for only the rows that an edit keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from styleflow_core.flow.attribute_flow import AttributeFlow


@dataclass(frozen=True, eq=False)
class Encoding:
    """A W+ code as the flow sees it: for each row, the noise it came from and its present condition.

    Each attribute's change reaches only that attribute's rows, so rows can be under different conditions.
    """

    flow: AttributeFlow
    ws: Tensor
    conditions: Tensor
    _start: tuple[Tensor, Tensor]
    _solved: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    """Rows encoded so far, shared by every encoding from one start: the noise, and the solver's own error."""

    @classmethod
    def of(cls, flow: AttributeFlow, ws: Tensor, condition: Tensor) -> "Encoding":
        """`ws` is (rows, width) and `condition` (1, conditions). Nothing is solved until it is needed."""
        conditions = condition.repeat(len(ws), 1)
        return cls(flow, ws, conditions, (ws, conditions))

    def moved(self, steps: Mapping[str, Tensor], rows: Mapping[str, Sequence[int]]) -> "Encoding":
        """Keep the noise, and advance each attribute's condition in its own rows."""
        conditions = self.conditions.clone()
        for name, step in steps.items():
            cells = list(rows[name]), self.flow.columns[name]
            conditions[cells] = self.flow.codings[name].advance(conditions[cells], step)
        return self.under(conditions)

    def under(self, conditions: Tensor) -> "Encoding":
        """Keep the noise, and give each row a new condition."""
        changed = (conditions != self.conditions).any(1).nonzero().flatten().tolist()
        if not changed:
            return self
        self._encode([row for row in changed if row not in self._solved])
        z, error = (torch.stack(parts) for parts in zip(*(self._solved[row] for row in changed), strict=True))
        z, a, place = _distinct(z, conditions[changed])
        ws = self.ws.clone()
        ws[changed] = self.flow.cnf.from_noise(z, a)[place] - error
        return replace(self, ws=ws, conditions=conditions)

    def _encode(self, rows: list[int]) -> None:
        if rows:
            w, a, place = _distinct(*(part[rows] for part in self._start))
            z = self.flow.cnf.to_noise(w, a)
            # The round trip's error is taken off every edit, so a small change stays small.
            error = self.flow.cnf.from_noise(z, a) - w
            self._solved.update(zip(rows, zip(z[place], error[place], strict=True), strict=True))


def _distinct(x: Tensor, a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct pairs, and where each row is among them. A seed's rows are all one."""
    joined = torch.cat([x, a], 1)
    first_twin = (joined[:, None] == joined).all(2).int().argmax(1)
    kept, place = first_twin.unique(return_inverse=True)
    return x[kept], a[kept], place
