"""Integrate an ordinary differential equation whose state is a tuple of tensors.

For dx/dt = x from 1, the answer is e:

>>> Solver().solve(lambda t, state: state, (torch.ones(()),), 0, 1)[0].round(decimals=3)
tensor(2.7180)
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from styleflow_core.domain.frozen import Frozen

State = tuple[Tensor, ...]


class Solver(Frozen):
    """`steps` equal midpoint steps or, without them, Dormand–Prince at `tolerance`."""

    steps: int | None = None
    tolerance: float = 1e-5

    def solve(
        self,
        rate: Callable[[Tensor, State], State],
        state: State,
        start: float,
        end: float,
        adjoint_parameters: Sequence[Tensor] = (),
    ) -> State:
        """With `adjoint_parameters`, Dormand–Prince finds their gradients by the adjoint method."""
        if self.steps:  # by hand, since torchdiffeq imports scipy, which takes longer than a whole edit
            dt = (end - start) / self.steps
            for t in torch.linspace(start, end, self.steps + 1, device=state[0].device)[:-1]:
                middle = _advanced(state, rate(t, state), dt / 2)
                state = _advanced(state, rate(t + dt / 2, middle), dt)
            return state
        from torchdiffeq import odeint, odeint_adjoint

        integrate = (
            partial(odeint_adjoint, adjoint_params=adjoint_parameters) if adjoint_parameters else odeint
        )
        paths = integrate(
            rate,
            state,
            state[0].new_tensor([start, end]),
            method="dopri5",
            rtol=self.tolerance,
            atol=self.tolerance,
            options={"dtype": torch.float32},  # its times are float64 otherwise, which Apple GPUs lack
        )
        return tuple(path[-1] for path in paths)


def _advanced(state: State, rates: State, dt: float) -> State:
    return tuple(torch.add(x, rate, alpha=dt) for x, rate in zip(state, rates, strict=True))
