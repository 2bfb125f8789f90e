"""A generator that draws between black bars, without the bars."""

from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.generators.generator import StagedGenerator


class Letterboxed(StagedGenerator):
    """It has the same signature as the generator inside it, so files fitted to either suit both."""

    def __init__(self, whole: StagedGenerator, height: int) -> None:
        super().__init__()
        self.whole, self.size = whole, (height, whole.size[1])
        self.z_dim, self.w_dim, self.rows = whole.z_dim, whole.w_dim, whole.rows
        self.late_rows, self.finish_is_local = whole.late_rows, whole.finish_is_local
        self.draws_distant_codes = whole.draws_distant_codes
        self.register_buffer("w_avg", whole.w_avg, persistent=False)

    def map(self, z: Tensor) -> Tensor:
        return self.whole.map(z)

    def synthesize(self, ws: Tensor) -> Tensor:
        return self._between_bars(self.whole.synthesize(ws))

    def early_output(self, ws: Tensor, height: int) -> Tensor:
        return self._between_bars(self.whole.early_output(ws, height * self.whole.size[0] // self.size[0]))

    def features(self, ws: Tensor) -> Tensor:
        return self._between_bars(self.whole.features(ws))

    def finish(self, features: Tensor, ws: Tensor) -> Tensor:
        """Close to `synthesize`, but for the rows next to the bars."""
        if features.shape[2] * self.size[1] != features.shape[3] * self.size[0]:  # a window
            return self.whole.finish(features, ws)
        bar = self._bar(features)
        return self._between_bars(self.whole.finish(F.pad(features, (0, 0, bar, bar), "replicate"), ws))

    def _bar(self, x: Tensor) -> int:
        """Its height, at the scale of `x`."""
        return (self.whole.size[0] - self.size[0]) * x.shape[3] // (2 * self.size[1])

    def _between_bars(self, x: Tensor) -> Tensor:
        return x[:, :, self._bar(x) : x.shape[2] - self._bar(x)]
