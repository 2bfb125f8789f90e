"""The conditional continuous normalizing flow of StyleFlow (Abdal et al. 2021).

Given attributes a, it maps a latent w to Gaussian noise z and back: normalise, integrate dh/dt = f(t, h, a)
from 0 to the end time, normalise again. Its density follows from the change of variables:

    ln p(w | a) = ln N(z) + ∫ tr(∂f/∂h) dt + the normalisations' log-determinants

>>> flow = ConditionalFlow(FlowSettings(width=4, conditions=1))
>>> w, a = torch.randn(3, 4), torch.ones(3, 1)
>>> torch.allclose(flow.from_noise(flow.to_noise(w, a), a), w, atol=1e-4)
True
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from styleflow_core.domain.frozen import Frozen
from styleflow_core.flow.field import Field
from styleflow_core.flow.normalisation import ConditionalWhitening, MovingNorm
from styleflow_core.flow.solver import Solver

FIELD_REACH = 3.0  # deviations


class FlowSettings(Frozen):
    width: int
    conditions: int
    hidden: tuple[int, ...] = (512, 512, 512)
    whitened: bool = True
    """False is the paper's layout: a moving norm where we whiten, and a field that starts at random."""
    solver: Solver = Solver(steps=4)


class ConditionalFlow(nn.Module):
    condition_mean: Tensor
    condition_deviation: Tensor

    def __init__(self, settings: FlowSettings) -> None:
        super().__init__()
        self.settings = settings
        width, conditions = settings.width, settings.conditions
        self.first = ConditionalWhitening(width, conditions) if settings.whitened else MovingNorm(width)
        self.field = Field(width, settings.hidden, conditions, from_rest=settings.whitened)
        self.last = MovingNorm(width)
        self.sqrt_end_time = nn.Parameter(torch.ones(()))
        self.register_buffer("condition_mean", torch.zeros(conditions))
        self.register_buffer("condition_deviation", torch.ones(conditions))

    def fit_normalisation(self, w: Tensor, a: Tensor) -> None:
        if isinstance(self.first, ConditionalWhitening):
            self.condition_mean, self.condition_deviation = a.mean(0), a.std(0).clamp_min(1e-3)
            self.first.fit(w, self.standardise(a))

    def standardise(self, a: Tensor) -> Tensor:
        return (a - self.condition_mean) / self.condition_deviation

    def field_context(self, standardised: Tensor) -> Tensor:
        """Edits ask for more than the data holds. The regression extrapolates well and the field does not."""
        return standardised.clamp(-FIELD_REACH, FIELD_REACH) if self.settings.whitened else standardised

    def to_noise(self, w: Tensor, a: Tensor, solver: Solver | None = None) -> Tensor:
        a = self.standardise(a)
        return self.last(self._integrate(self.first(w, a), a, 0, 1, solver), a)

    def from_noise(self, z: Tensor, a: Tensor, solver: Solver | None = None) -> Tensor:
        a = self.standardise(a)
        return self.first.inverse(self._integrate(self.last.inverse(z, a), a, 1, 0, solver), a)

    def log_likelihood(
        self,
        w: Tensor,
        a: Tensor,
        *,
        probes: int | None = 1,
        tolerance: float = 1e-5,
        steps: int | None = None,
    ) -> Tensor:
        """ln p(w | a) in nats. The trace is Hutchinson's estimate, or exact when `probes` is None.

        Gradients come by the adjoint method, or straight through the solver if it takes fixed `steps`. In training
        the paper's moving norms follow the batch.
        """
        a = self.standardise(a)
        solver = Solver(steps=steps, tolerance=tolerance)
        end, traces = self.integrate_with_trace(self.first(w, a), a, 0, 1, probes, solver)
        gaussian = -0.5 * (self.last(end, a).square() + math.log(2 * math.pi)).sum(1)
        total = gaussian + traces + self.first.log_determinant() + self.last.log_determinant()
        if self.training and isinstance(self.first, MovingNorm):
            self.first.follow(w)
            self.last.follow(end)
        return total

    def integrate_with_trace(
        self, h: Tensor, a: Tensor, start: float, end: float, probes: int | None, solver: Solver
    ) -> tuple[Tensor, Tensor]:
        """Where the field takes `h` under standardised `a`, and the integral of its Jacobian's trace."""
        if probes is None:
            directions = torch.eye(h.shape[1], device=h.device)[:, None].expand(-1, *h.shape)
        else:
            directions = (2 * torch.randint(2, (probes, *h.shape)).to(h.device) - 1) / math.sqrt(probes)
        velocity = self._velocity(a)

        def with_trace(t: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
            change, pull_back = torch.func.vjp(lambda h: velocity(t, h), state[0])[:2]
            return change, (torch.func.vmap(pull_back)(directions)[0] * directions).sum((0, 2))

        parameters = (*self.field.parameters(), self.sqrt_end_time)
        moved, traces = solver.solve(with_trace, (h, h.new_zeros(len(h))), start, end, parameters)
        return moved, traces

    def _velocity(self, a: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
        """The field, with time rescaled to end at 1."""
        context, end_time = self.field.context(self.field_context(a)), self.sqrt_end_time.square()
        return lambda t, h: end_time * self.field(t * end_time, h, context)

    def _integrate(self, h: Tensor, a: Tensor, start: float, end: float, solver: Solver | None) -> Tensor:
        velocity, solver = self._velocity(a), solver or self.settings.solver
        return solver.solve(lambda t, state: (velocity(t, state[0]),), (h,), start, end)[0]
