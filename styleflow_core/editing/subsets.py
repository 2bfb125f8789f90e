"""Reverse encoding and forward editing, for only the rows that an edit keeps."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.trim import Trim
from styleflow_core.flow.attribute_flow import AttributeFlow


@dataclass(frozen=True, eq=False)
class Encoding:
    """A W+ code as the flow sees it: for each row, the noise it came from and its present condition.

    Each attribute's change reaches only that attribute's rows, so rows can be under different conditions. The trim
    has one of its own.
    """

    flow: AttributeFlow
    trim: Trim | None
    ws: Tensor
    conditions: Tensor
    _trim_condition: Tensor
    _untrimmed: Tensor
    _start: tuple[Tensor, Tensor]
    _solved: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    """Rows encoded so far, shared by every encoding from one start: the noise, and the solver's own error."""

    @classmethod
    def of(cls, flow: AttributeFlow, trim: Trim | None, ws: Tensor, condition: Tensor) -> "Encoding":
        """`ws` is (rows, width) and `condition` (1, conditions). Nothing is solved until it is needed."""
        conditions = condition.repeat(len(ws), 1)
        return cls(flow, trim, ws, conditions, condition, ws, (ws, conditions))

    def moved(
        self, steps: Mapping[str, Tensor], rows: Mapping[str, Sequence[int]], trimmed: Container[str] = ()
    ) -> "Encoding":
        """Keep the noise, and advance each attribute's condition in its own rows, and in the trim if `trimmed`."""
        conditions, trim_condition = self.conditions.clone(), self._trim_condition.clone()
        for name, step in steps.items():
            advance, columns = self.flow.codings[name].advance, self.flow.columns[name]
            conditions[list(rows[name]), columns] = advance(conditions[list(rows[name]), columns], step)
            if name in trimmed:
                trim_condition[:, columns] = advance(trim_condition[:, columns], step)
        return self._under(conditions, trim_condition)

    def stepped(
        self, name: str, before: Reading, goal: Reading, subset: Subset, *, trimmed: bool = False
    ) -> "Encoding":
        """One unchecked step towards the goal, at the subset's gain."""
        step = self.flow.codings[name].step(*self.ws.new_tensor([before, goal]).split(1))
        return self.moved({name: subset.gain * step}, {name: subset.rows}, [name] if trimmed else [])

    def between(self, first: "Encoding", second: "Encoding", share: float) -> "Encoding":
        """That share of the way between two that were moved from this one."""
        return self._under(
            self.flow.between(first.conditions, second.conditions, share),
            self.flow.between(first._trim_condition, second._trim_condition, share),
        )

    def _under(self, conditions: Tensor, trim_condition: Tensor) -> "Encoding":
        changed = (conditions != self.conditions).any(1).nonzero().flatten().tolist()
        if not changed:
            return self
        self._encode([row for row in changed if row not in self._solved])
        z, error = (torch.stack(parts) for parts in zip(*(self._solved[row] for row in changed), strict=True))
        z, a, place = _distinct(z, conditions[changed])
        ws = untrimmed = self._untrimmed.clone()
        untrimmed[changed] = self.flow.cnf.from_noise(z, a)[place] - error
        start, start_condition = self._start[0], self._start[1][:1]
        if self.trim and self.trim.acts(start_condition, trim_condition):
            ws = untrimmed + self.trim(start, start_condition, trim_condition)
        return replace(
            self, ws=ws, conditions=conditions, _trim_condition=trim_condition, _untrimmed=untrimmed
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
