"""Time StyleGAN2 on the CPU against its plain formulation, on config-f's sizes with random weights.

python benchmarks/stylegan2.py [--size 1024] [--repeats 5]

`plain_synthesis` is also the reference in the tests.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings

FILTER = torch.outer(*[torch.tensor([1.0, 3, 3, 1])] * 2) / 16


def plain_synthesis(generator: StyleGAN2, ws: Tensor) -> Tensor:
    """As the paper has it: a kernel for each sample in a grouped convolution, and filters as passes apart."""
    weights, limit = generator.state_dict(keep_vars=True), generator.settings.clamp

    def filtered(x: Tensor, padding: tuple[int, ...]) -> Tensor:
        return F.conv2d(F.pad(x, padding), FILTER.repeat(x.shape[1], 1, 1, 1), groups=x.shape[1])

    def doubled(x: Tensor) -> Tensor:
        spread = F.pad(x[:, :, :, None, :, None], (0, 1, 0, 0, 0, 1)).flatten(4, 5).flatten(2, 3)
        return filtered(spread, (2, 1, 2, 1))

    def layer(name: str, x: Tensor, w: Tensor) -> Tensor:
        count, kernel = len(x), weights[f"{name}.weight"]
        affine = weights[f"{name}.style.weight"] / math.sqrt(w.shape[1])
        styles = F.linear(w, affine, weights[f"{name}.style.bias"]) / math.sqrt(kernel[0].numel())
        kernels = kernel * styles[:, None, :, None, None]
        if not name.endswith("to_rgb"):
            kernels = kernels * (kernels.square().sum((2, 3, 4), keepdim=True) + 1e-8).rsqrt()
        x = x.flatten(0, 1)[None]
        if name.endswith("up"):
            x = F.conv_transpose2d(x, kernels.transpose(1, 2).flatten(0, 1), stride=2, groups=count)
            x = filtered(x, (1, 1, 1, 1))
        else:
            x = F.conv2d(x, kernels.flatten(0, 1), padding=kernel.shape[2] // 2, groups=count)
        x = x[0].unflatten(0, (count, -1)) + weights[f"{name}.bias"][:, None, None]
        if not name.endswith("to_rgb"):
            x = x.add_(weights[f"{name}.noise_strength"] * weights[f"{name}.noise"])
            x = F.leaky_relu(x, 0.2) * math.sqrt(2)
        return x if limit is None else x.clamp(-limit, limit)

    x, picture = weights["constant"].repeat(len(ws), 1, 1, 1), torch.zeros(())
    for i in range(generator.rows // 2):
        main = layer(f"blocks.{i}.up", x, ws[:, 2 * i - 1]) if i else x
        main = layer(f"blocks.{i}.conv", main, ws[:, 2 * i])
        if f"blocks.{i}.shortcut" in weights:
            shortcut = doubled(F.conv2d(x, weights[f"blocks.{i}.shortcut"] / math.sqrt(x.shape[1])))
            main = (main + shortcut) / math.sqrt(2)
        x = main
        if f"blocks.{i}.to_rgb.weight" in weights:
            picture = layer(f"blocks.{i}.to_rgb", x, ws[:, 2 * i + 1]) + (
                doubled(picture) if picture.ndim else 0
            )
    return picture


def add_random_offsets(network: nn.Module) -> None:
    """A new network's biases and noise strengths are constants, which would hide mistakes."""
    for parameter in network.parameters():
        if parameter.ndim < 2:
            parameter.data += 0.2 * torch.randn_like(parameter)


def seconds(render: Callable[[], Tensor]) -> float:
    start = time.perf_counter()
    render()
    return time.perf_counter() - start


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=1024, choices=[2**power for power in range(5, 11)])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    sides = [2**power for power in range(2, arguments.size.bit_length())]
    generator = StyleGAN2(StyleGAN2Settings(channels=tuple(min(32768 // side, 512) for side in sides))).eval()
    add_random_offsets(generator)
    ws = generator.broadcast(generator.draw([0], truncation=1))
    renders = [lambda: plain_synthesis(generator, ws), lambda: generator.synthesize(ws)]
    difference = (renders[0]() - renders[1]()).abs().max()  # also the warm-up
    turns = [[seconds(render) for render in renders] for _ in range(arguments.repeats)]
    plain, ours = (statistics.median(times) for times in zip(*turns, strict=True))
    print(f"{arguments.size} px, {torch.get_num_threads()} threads, median of {arguments.repeats}")
    print(f"plain {plain:.2f} s, StyleFlow {ours:.2f} s: {plain / ours:.2f} times as fast")
    print(f"largest difference {difference:.1e}")


if __name__ == "__main__":
    main()
