"""DINOv2-small (Oquab et al. 2024), run straight from its published tensors, on a picture of any shape."""

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.domain.fetching import fetch
from styleflow_core.domain.sources import DINO
from styleflow_core.networks.backbones import DEVIATION, MEAN
from styleflow_core.networks.precision import quick_precision

WIDTH, HEADS = 384, 6
READ_AFTER = (4, 8, 12)  # early blocks know where an edge is, and late ones what it belongs to


class Dino:
    PATCH, CHANNELS = 14, WIDTH * len(READ_AFTER)

    def __init__(self) -> None:
        self.tensors = load_file(fetch(DINO))

    @torch.no_grad()
    def __call__(self, picture: Tensor) -> Tensor:
        """One picture in −1…1, with sides that are multiples of `PATCH`, to features (1, CHANNELS, rows, columns)."""
        with quick_precision(picture.device):
            grid = F.conv2d((picture - MEAN) / DEVIATION, *self._layer("patch_embed.proj"), self.PATCH)
            x, read = self._tokens(grid), []
            for index in range(max(READ_AFTER)):
                x = self._block(f"blocks.{index}", x)
                if index + 1 in READ_AFTER:
                    read.append(F.layer_norm(x[:, 1:], [WIDTH]))
        return torch.cat(read, 2).unflatten(1, grid.shape[2:]).permute(0, 3, 1, 2)

    def _tokens(self, grid: Tensor) -> Tensor:
        places = self.tensors["pos_embed"]
        square = places[:, 1:].mT.unflatten(2, (round(places.shape[1] ** 0.5), -1))
        patches = (grid + F.interpolate(square, grid.shape[2:], mode="bicubic")).flatten(2).mT
        return torch.cat([self.tensors["cls_token"] + places[:, :1], patches], 1)

    def _block(self, name: str, x: Tensor) -> Tensor:
        def linear(part: str, x: Tensor) -> Tensor:
            return F.linear(x, *self._layer(f"{name}.{part}"))

        def norm(part: str, x: Tensor) -> Tensor:
            return F.layer_norm(x, [WIDTH], *self._layer(f"{name}.{part}"), eps=1e-6)

        heads = linear("attn.qkv", norm("norm1", x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        found = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        x = x + self.tensors[f"{name}.ls1.gamma"] * linear("attn.proj", found)
        thought = linear("mlp.fc2", F.gelu(linear("mlp.fc1", norm("norm2", x))))
        return x + self.tensors[f"{name}.ls2.gamma"] * thought

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
