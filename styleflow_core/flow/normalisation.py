"""The invertible maps at the two ends of the flow."""

import torch
from torch import Tensor, nn


class MovingNorm(nn.Module):
    """The paper's moving batch norm. It always uses its running statistics, so it is always invertible."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_var", torch.ones(width))

    def forward(self, x: Tensor, a: Tensor) -> Tensor:
        return (x - self.running_mean) * self._log_scale().exp() + self.bias

    def inverse(self, y: Tensor, a: Tensor) -> Tensor:
        return (y - self.bias) / self._log_scale().exp() + self.running_mean

    def log_determinant(self) -> Tensor:
        return self._log_scale().sum()

    @property
    def centre(self) -> Tensor:
        return self.running_mean

    def follow(self, x: Tensor) -> None:
        """Move the statistics a tenth of the way to a batch's."""
        if len(x) > 1:
            self.running_mean = self.running_mean.lerp(x.detach().mean(0), 0.1)
            self.running_var = self.running_var.lerp(x.detach().var(0), 0.1)

    def _log_scale(self) -> Tensor:
        return self.weight - 0.5 * (self.running_var + 1e-4).log()


class ConditionalWhitening(nn.Module):
    """Takes away w's linear regression on the attributes, and whitens what is left.

    That much has a closed form, so the field has only the curved part to learn: h = (w − centre − a · slopes) · axes
    / deviations.

    >>> whitening, a = ConditionalWhitening(2, 1), torch.linspace(-1, 1, 500)[:, None]
    >>> w = 3 * a + torch.randn(500, 2, generator=torch.Generator().manual_seed(0))
    >>> whitening.fit(w, a)
    >>> whitening.slopes.round(), whitening(w, a).std(0).round(decimals=1)
    (tensor([[3., 3.]]), tensor([1., 1.]))
    """

    centre: Tensor
    slopes: Tensor
    axes: Tensor
    deviations: Tensor

    def __init__(self, width: int, conditions: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("slopes", torch.zeros(conditions, width))
        self.register_buffer("axes", torch.eye(width))
        self.register_buffer("deviations", torch.ones(width))

    def forward(self, w: Tensor, a: Tensor) -> Tensor:
        return (w - self.centre - a @ self.slopes) @ self.axes / self.deviations

    def inverse(self, h: Tensor, a: Tensor) -> Tensor:
        return (h * self.deviations) @ self.axes.T + self.centre + a @ self.slopes

    def log_determinant(self) -> Tensor:
        return -self.deviations.log().sum()

    def implied(self, w: Tensor) -> Tensor:
        """The attributes that best explain w."""
        slopes = self.slopes @ self.axes / self.deviations
        white = (w - self.centre) @ self.axes / self.deviations
        ridge = 0.02 * torch.eye(len(slopes), device=w.device)  # some attributes hardly show in w
        return white @ torch.linalg.solve(slopes @ slopes.T + ridge, slopes).T

    def fit(self, w: Tensor, a: Tensor) -> None:
        """`a` has mean zero."""
        self.centre = w.mean(0)
        ridge = 1e-4 * len(a) * torch.eye(a.shape[1])  # categorical codes are nearly dependent
        self.slopes = torch.linalg.solve(a.T @ a + ridge, a.T @ (w - self.centre))
        self.axes, self.deviations = principal_axes(w - self.centre - a @ self.slopes)


def principal_axes(centred: Tensor) -> tuple[Tensor, Tensor]:
    """Axes as columns, widest first, and the deviation along each, kept clear of zero."""
    samples = centred.cpu().double()
    variances, axes = torch.linalg.eigh(samples.T @ samples / len(samples))
    deviations = variances.clamp_min(1e-7 * variances.max().item() + 1e-20).sqrt()
    return axes.flip(1).float().to(centred.device), deviations.flip(0).float().to(centred.device)
