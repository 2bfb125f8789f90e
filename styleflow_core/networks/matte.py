"""Where the subject is in a generated picture, read from the generator's own early features."""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.resizing import resize
from styleflow_core.storage.tensors import load_tensors, save_tensors

KIND = "matte"
WIDTH = 32
SIDE = 64


class Matte(nn.Module):
    """Features to the probability of "subject", (N, 1, h, w)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Conv2d(channels, WIDTH, 1), nn.BatchNorm2d(WIDTH), nn.ReLU())
        self.context = nn.Sequential(
            *(
                layer
                for reach in (1, 2, 4)
                for layer in (
                    nn.Conv2d(WIDTH, WIDTH, 3, padding=reach, dilation=reach),
                    nn.BatchNorm2d(WIDTH),
                    nn.ReLU(),
                )
            )
        )
        self.out = nn.Sequential(nn.Conv2d(2 * WIDTH, WIDTH, 1), nn.ReLU(), nn.Conv2d(WIDTH, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        local = self.narrow(reduced(features))
        wide = resize(self.context(F.avg_pool2d(local, 2)), (local.shape[2], local.shape[3]))
        return self.out(torch.cat([local, wide], 1)).sigmoid()

    def save(self, path: Path, signature: Signature) -> None:
        details = {"channels": self.narrow[0].in_channels, "signature": signature.model_dump()}
        save_tensors(path, KIND, self.state_dict(), details)

    @classmethod
    def load(cls, path: Path, generator: Signature) -> Self:
        tensors, details = load_tensors(path, KIND)
        if not Signature(**details["signature"]).same_or_tuned(generator):
            raise StyleFlowError(
                f"{path} was fitted to another generator. Run `styleflow train matte` on this one."
            )
        matte = cls(details["channels"])
        matte.load_state_dict(tensors)
        return matte.eval().requires_grad_(False)


def reduced(features: Tensor) -> Tensor:
    return F.avg_pool2d(features, max(features.shape[2] // SIDE, 1))
