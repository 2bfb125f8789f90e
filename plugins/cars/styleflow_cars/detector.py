"""DETR (Carion et al. 2020), run straight from its published tensors.

Importing a library that has it would take several times as long as finding the cars.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

BLOCKS, LAYERS, HEADS, WIDTH = (3, 4, 6, 3), 6, 8, 256
MEAN, DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
RESNET = "model.backbone.conv_encoder.model"


class Detector:
    def __init__(self, weights: Path) -> None:
        self.tensors = load_file(weights)

    @torch.no_grad()
    def __call__(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """For one picture in −1…1, each guess's chance of every COCO class, and its box.

        A box is its centre's x and y, its width and its height, as shares of the picture's.
        """
        grid = F.conv2d(self._resnet(picture), *self._layer("model.input_projection"))
        seen, places = grid[0].flatten(1).T, _places(*grid.shape[2:])
        for layer in (f"model.encoder.layers.{index}" for index in range(LAYERS)):
            seen = self._think(layer, self._attend(f"{layer}.self_attn", seen, places, seen, places))
        queries = self.tensors["model.query_position_embeddings.weight"]
        x = torch.zeros_like(queries)
        for layer in (f"model.decoder.layers.{index}" for index in range(LAYERS)):
            x = self._attend(f"{layer}.self_attn", x, queries, x, queries)
            x = self._think(layer, self._attend(f"{layer}.encoder_attn", x, queries, seen, places))
        x = self._norm("model.decoder.layernorm", x)
        chances = self._linear("class_labels_classifier", x).softmax(1)
        for index in range(2):
            x = self._linear(f"bbox_predictor.layers.{index}", x).relu()
        return chances, self._linear("bbox_predictor.layers.2", x).sigmoid()

    def _resnet(self, picture: Tensor) -> Tensor:
        x = (((picture + 1) / 2 - MEAN) / DEVIATION).contiguous(memory_format=torch.channels_last)
        x = F.max_pool2d(self._convolve(RESNET, "conv1", "bn1", x, 2).relu_(), 3, 2, 1)
        for stage, count in enumerate(BLOCKS, 1):
            for index in range(count):
                block, stride = f"{RESNET}.layer{stage}.{index}", 2 if stage > 1 and not index else 1
                y = self._convolve(block, "conv1", "bn1", x).relu_()
                y = self._convolve(block, "conv2", "bn2", y, stride).relu_()
                x = x if index else self._convolve(block, "downsample.0", "downsample.1", x, stride)
                x = self._convolve(block, "conv3", "bn3", y).add_(x).relu_()
        return x

    def _convolve(self, block: str, conv: str, norm: str, x: Tensor, stride: int = 1) -> Tensor:
        kernel = self.tensors[f"{block}.{conv}.weight"]
        mean, variance = (self.tensors[f"{block}.{norm}.running_{name}"] for name in ("mean", "var"))
        x = F.conv2d(x, kernel, None, stride, kernel.shape[2] // 2)
        return F.batch_norm(x, mean, variance, *self._layer(f"{block}.{norm}"))

    def _attend(self, name: str, x: Tensor, x_places: Tensor, source: Tensor, places: Tensor) -> Tensor:
        query, key, value = (
            self._linear(f"{name}.{part}_proj", tokens).unflatten(1, (HEADS, -1)).transpose(0, 1)
            for part, tokens in (("q", x + x_places), ("k", source + places), ("v", source))
        )
        found = F.scaled_dot_product_attention(query, key, value).transpose(0, 1).flatten(1)
        return self._norm(f"{name}_layer_norm", x + self._linear(f"{name}.out_proj", found))

    def _think(self, layer: str, x: Tensor) -> Tensor:
        thought = self._linear(f"{layer}.fc2", self._linear(f"{layer}.fc1", x).relu())
        return self._norm(f"{layer}.final_layer_norm", x + thought)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, *self._layer(name))

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, [WIDTH], *self._layer(name))

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]


def _places(height: int, width: int) -> Tensor:
    """(height · width, WIDTH): waves along y, then along x."""
    rates = 2 * torch.pi * 10_000 ** -torch.arange(0, 1, 4 / WIDTH)
    shares = torch.cartesian_prod(*(torch.arange(1, side + 1) / side for side in (height, width)))
    phases = shares[..., None] * rates
    return torch.stack([phases.sin(), phases.cos()], -1).flatten(1)
