"""From tensors under our own names to a network. Every size comes from the tensors."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from styleflow_core.checkpoints.reader import Unsupported
from styleflow_core.networks.generators.stylegan1 import StyleGAN1
from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings
from styleflow_core.networks.generators.stylegan_layers import StyleGANSettings

Network = TypeVar("Network", bound=nn.Module)
Built = TypeVar("Built", StyleGAN1, StyleGAN2)
MOST_SIDE = 4096
CONDITIONAL = "a class-conditional generator"


def assemble_stylegan2(tensors: Mapping[str, Tensor], **options: Any) -> StyleGAN2:
    """`options` are the settings that leave no trace in the tensors."""
    blocks = count_keys(tensors, "blocks.{}.conv.weight")
    if count_keys(tensors, "blocks.{}.to_rgb.weight"):
        architecture = "skip"
    else:
        architecture = "resnet" if "blocks.1.shortcut" in tensors else "orig"
    channels = [len(tensors[f"blocks.{i}.conv.weight"]) for i in range(blocks)]
    sizes = _common_sizes(tensors) | {"channels": channels, "architecture": architecture}
    settings = StyleGAN2Settings(**options | sizes)
    return _fill_generator(lambda: StyleGAN2(settings), tensors)


def assemble_stylegan1(tensors: Mapping[str, Tensor], **options: Any) -> StyleGAN1:
    channels = [
        len(tensors[f"layers.{row}.bias"]) for row in range(0, count_keys(tensors, "layers.{}.bias"), 2)
    ]
    settings = StyleGANSettings(**options | _common_sizes(tensors) | {"channels": channels})
    return _fill_generator(lambda: StyleGAN1(settings), tensors)


def count_keys(tensors: Mapping[str, Any], pattern: str, start: int = 0) -> int:
    """How many of the numbers from `start` on, without a gap, make `pattern` a key."""
    return next(i for i in count() if pattern.format(start + i) not in tensors)


def hollow(build: Callable[[], Network]) -> Network:
    """A network without storage, so that nothing is allocated on the word of a file."""
    with torch.device("meta"):
        return build()


def fill(network: Network, tensors: Mapping[str, Tensor]) -> Network:
    """Extra tensors are ignored."""
    state = {name: tensors[name].contiguous() for name in network.state_dict()}
    if not all(tensor.sum().isfinite() for tensor in state.values()):
        raise Unsupported("weights that are NaN or infinite")
    network.load_state_dict(state, assign=True)
    return network.eval().requires_grad_(False)


def _common_sizes(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    depth = count_keys(tensors, "mapping.layers.{}.weight")
    hidden, z_dim = tensors["mapping.layers.0.weight"].shape
    return {
        "z_dim": z_dim,
        "w_dim": len(tensors[f"mapping.layers.{depth - 1}.weight"]),
        "mapping_depth": depth,
        "mapping_width": hidden,
        "constant_size": tensors["constant"].shape[1:],
    }


def _fill_generator(build: Callable[[], Built], tensors: Mapping[str, Tensor]) -> Built:
    generator = hollow(build)
    if max(generator.size) > MOST_SIDE:
        raise Unsupported(f"a generator of more than {MOST_SIDE} px")
    state, random = dict(tensors), torch.Generator().manual_seed(0)
    for name, wanted in generator.state_dict().items():
        if name not in state and name.endswith("noise"):
            state[name] = torch.randn(wanted.shape, generator=random)
        elif name not in state and name.endswith(("noise_strength", "w_avg")):
            state[name] = torch.zeros(wanted.shape)
        elif "rgb" in name and "style" not in name and len(state[name]) != 3:
            if len(state[name]) != 1:
                raise Unsupported(f"a generator of pictures with {len(state[name])} channels")
            state[name] = torch.cat([state[name]] * 3)  # grey
    generator = fill(generator, state)
    if "w_avg" not in tensors:
        generator.w_avg = generator.estimate_w_avg()
    return generator
