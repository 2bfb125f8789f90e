"""Reverse encoding and forward editing, for only the rows that an edit keeps.

Each row is encoded once, z = Φ⁻¹(w, a). An edit of it is Φ(z, a′) − (Φ(z, a) − w), where the last term takes away
the solver's own error.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.residual import Residual
from styleflow_core.flow.attribute_flow import AttributeFlow


@dataclass(frozen=True, eq=False)
class Encoding:
    """A W+ code as the flow sees it: for each row, the noise it came from and its present condition.

    Each attribute's change reaches only that attribute's rows, so rows can be under different conditions. The
    residual has one of its own.
    """

    flow: AttributeFlow
    residual: Residual | None
    ws: Tensor
    conditions: Tensor
    _residual_condition: Tensor
    _without_residual: Tensor
    _start: tuple[Tensor, Tensor]
    _solved: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    """Rows encoded so far, shared by every encoding from one start: the noise, and the solver's own error."""

    @classmethod
    def of(cls, flow: AttributeFlow, residual: Residual | None, ws: Tensor, condition: Tensor) -> "Encoding":
        """`ws` is (rows, width) and `condition` (1, conditions). Nothing is solved until it is needed."""
        conditions = condition.repeat(len(ws), 1)
        return cls(flow, residual, ws, conditions, condition, ws, (ws, conditions))

    def moved(
        self,
        steps: Mapping[str, Tensor],
        rows: Mapping[str, Sequence[int]],
        with_residual: Container[str] = (),
    ) -> "Encoding":
        """Keep the noise, and advance each attribute's condition in its own rows, and if named in the residual."""
        conditions, residual_condition = self.conditions.clone(), self._residual_condition.clone()
        for name, step in steps.items():
            advance, columns = self.flow.codings[name].advance, self.flow.columns[name]
            conditions[list(rows[name]), columns] = advance(conditions[list(rows[name]), columns], step)
            if name in with_residual:
                residual_condition[:, columns] = advance(residual_condition[:, columns], step)
        return self._under(conditions, residual_condition)

    def stepped(
        self, name: str, before: Reading, goal: Reading, subset: Subset, *, with_residual: bool = False
    ) -> "Encoding":
        """One unchecked step towards the goal, at the subset's gain."""
        step = self.flow.codings[name].step(*self.ws.new_tensor([before, goal]).split(1))
        return self.moved({name: subset.gain * step}, {name: subset.rows}, [name] if with_residual else [])

    def between(self, first: "Encoding", second: "Encoding", share: float) -> "Encoding":
        """That share of the way between two that were moved from this one."""
        return self._under(
            self.flow.between(first.conditions, second.conditions, share),
            self.flow.between(first._residual_condition, second._residual_condition, share),
        )

    def _under(self, conditions: Tensor, residual_condition: Tensor) -> "Encoding":
        changed = (conditions != self.conditions).any(1).nonzero().flatten().tolist()
        if not changed:
            return self
        self._encode([row for row in changed if row not in self._solved])
        z, error = (torch.stack(parts) for parts in zip(*(self._solved[row] for row in changed), strict=True))
        z, a, place = _distinct(z, conditions[changed])
        ws = without_residual = self._without_residual.clone()
        without_residual[changed] = self.flow.cnf.from_noise(z, a)[place] - error
        start, start_condition = self._start[0], self._start[1][:1]
        if self.residual and self.residual.acts(start_condition, residual_condition):
            ws = without_residual + self.residual(start, start_condition, residual_condition)
        return replace(
            self,
            ws=ws,
            conditions=conditions,
            _residual_condition=residual_condition,
            _without_residual=without_residual,
        )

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
