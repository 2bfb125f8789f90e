"""MobileStyleGAN from the OpenVINO files inside its author's wheel."""

import math
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import torch
from torch import Tensor

from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.generators.mobilestylegan import MobileStyleGAN

_HAAR = 0.5 * torch.tensor([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])


def is_mobilestylegan(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith("SynthesisNetwork.xml") for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def load_mobilestylegan(path: Path) -> MobileStyleGAN:
    try:
        with zipfile.ZipFile(path) as archive:
            tensors = _mapping(_Graph(archive, "MappingNetwork")) | _synthesis(
                _Graph(archive, "SynthesisNetwork")
            )
        return MobileStyleGAN(tensors).eval().requires_grad_(False)
    except (
        zipfile.BadZipFile,
        ElementTree.ParseError,
        LookupError,
        StopIteration,
        ValueError,
        RuntimeError,
    ) as error:
        raise StyleFlowError(
            f"{path} is a damaged MobileStyleGAN file. Delete it and fetch it again."
        ) from error


class _Graph:
    """An OpenVINO model (IR version 10): its float constants, and which layer feeds which."""

    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        members = {Path(member).name: member for member in archive.namelist()}
        root = ElementTree.fromstring(archive.read(members[f"{name}.xml"]))
        data = bytearray(archive.read(members[f"{name}.bin"]))
        self.layers = [layer.attrib for layer in root.iterfind("layers/layer")]
        self.edges = [
            (edge.attrib["from-layer"], edge.attrib["to-layer"]) for edge in root.iterfind("edges/edge")
        ]
        self.constants: dict[str, Tensor] = {}
        for layer in root.iterfind("layers/layer[@type='Const']"):
            for where in layer.iterfind("data[@element_type='f32']"):
                shape = [int(dim.text or "") for dim in layer.iterfind("output/port/dim")]
                offset, count = int(where.attrib["offset"]), math.prod(shape)
                values = torch.frombuffer(data, dtype=torch.float32, count=count, offset=offset)
                self.constants[layer.attrib["id"]] = values.view(shape).clone()

    def constant_into(self, layer: str) -> Tensor:
        return next(
            self.constants[source] for source, to in self.edges if to == layer and source in self.constants
        )

    def after(self, layer: str) -> str:
        return next(to for source, to in self.edges if source == layer)


def _mapping(graph: _Graph) -> dict[str, Tensor]:
    weights = [tensor for tensor in graph.constants.values() if tensor.ndim == 2 and tensor.numel() > 1]
    biases = [tensor for tensor in graph.constants.values() if tensor.ndim == 1 and tensor.numel() > 1]
    tensors: dict[str, Tensor] = {}
    for i, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        tensors |= {f"mapping.{i}.weight": weight, f"mapping.{i}.bias": bias}
    return tensors


def _synthesis(graph: _Graph) -> dict[str, Tensor]:
    named = {
        layer["name"]: graph.constants[layer["id"]]
        for layer in graph.layers
        if layer["id"] in graph.constants
    }
    convolutions = [layer["id"] for layer in graph.layers if layer["type"] == "Convolution"]
    first, *separable, image = [
        (graph.constant_into(c), graph.constant_into(graph.after(c))) for c in convolutions
    ]
    blocks = len(separable) // 2
    tensors = {"constant": named["m.input.input"]}

    def add_style(name: str, theirs: str, taps: int | None, order: Tensor | slice = slice(None)) -> None:
        weight, bias = named[f"m.{theirs}.modulation.weight"], named[f"m.{theirs}.modulation.bias"][0]
        gain = 1 / math.sqrt(taps * len(weight)) if taps else 1
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = gain * weight[order], gain * bias[order]

    add_style("first_style", "conv1.conv", 9)
    order = _by_band(len(first[0]))
    tensors["first_kernel"], tensors["first_noise"] = first[0][order], first[1][0, 0]
    tensors["first_bias"] = named["m.conv1.bias"].flatten()[order]
    for i in range(blocks):
        add_style(f"blocks.{i}.up_style", f"layers.{i}.up", None, order)
        for j, part in enumerate(("first", "second")):
            name, theirs = f"blocks.{i}.{part}", f"layers.{i}.conv{j + 1}"
            kernel, noise = separable[2 * i + j]
            order = (
                _by_band(len(kernel)) if part == "second" and i < blocks - 1 else torch.arange(len(kernel))
            )
            add_style(f"{name}.style", f"{theirs}.conv", 9)
            tensors[f"{name}.depthwise"] = named[f"m.{theirs}.conv.weight_dw"][:, 0]
            tensors[f"{name}.pointwise"], tensors[f"{name}.noise"] = kernel[order].flatten(1), noise[0, 0]
            tensors[f"{name}.bias"] = named[f"m.{theirs}.bias"].flatten()[order]
    add_style("image_style", f"layers.{blocks - 1}.to_img.conv", 1)
    for name, tensor in (("image_kernel", image[0].flatten(1)), ("image_bias", image[1].flatten())):
        # The last inverse Haar step follows a linear layer, so it folds in and leaves a pixel shuffle.
        bands = tensor[_by_band(len(tensor))].unflatten(0, (4, -1))
        tensors[name] = torch.einsum("pb,bc...->cp...", _HAAR, bands).flatten(0, 1)
    return tensors


def _by_band(channels: int) -> Tensor:
    """The file has all of L first, and then A, B and D in turn for each channel."""
    low = torch.arange(channels // 4)
    return torch.cat([low, *(len(low) + 3 * low + band for band in range(3))])
