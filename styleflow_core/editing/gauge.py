"""Two ways to read a code's attributes: quickly from its preview, and exactly from its full picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from torch import Tensor

from styleflow_core.domain.attributes import Reading
from styleflow_core.networks.coding import Coding

Measure = Callable[[Tensor], Mapping[str, Reading]]
"""From one W+ code (rows, width) to the readings of its picture."""


@dataclass(frozen=True)
class Gauge:
    exact: Measure
    quick: Measure | None = None
    """None where there is nothing quicker."""

    def calibrated(self, ws: Tensor, known: Mapping[str, Reading], codings: Mapping[str, Coding]) -> Measure:
        """The quick measure, less its error at a code whose exact readings are `known`."""
        quick = self.quick
        if quick is None:
            return self.exact
        seen = quick(ws)
        errors = {
            name: coding.step(ws.new_tensor([seen[name]]), ws.new_tensor([known[name]]))
            for name, coding in codings.items()
            if coding.standardised
        }

        def measure(code: Tensor) -> Mapping[str, Reading]:
            readings = dict(quick(code))
            for name, error in errors.items():
                coding = codings[name]
                readings[name] = coding.decode(
                    coding.advance(coding.encode(ws.new_tensor([readings[name]])), error)
                )[0].tolist()
            return readings

        return measure
