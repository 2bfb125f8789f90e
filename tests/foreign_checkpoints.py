"""Networks with random weights, written in the layouts of other programs."""

import argparse
import pickle
import runpy
import sys
import types
from collections import OrderedDict
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from styleflow_core.networks.generators.stylegan1 import StyleGAN1
from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings
from styleflow_core.networks.generators.stylegan_layers import StyleGANSettings

_BENCHMARK = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "stylegan2.py"))
plain_synthesis, add_random_offsets = _BENCHMARK["plain_synthesis"], _BENCHMARK["add_random_offsets"]

SMALL = {"channels": (12, 10, 8, 6), "z_dim": 6, "w_dim": 16, "mapping_depth": 3, "mapping_width": 10}
SOURCE = "raise SystemExit('the source text ran')"


def random_stylegan2(**settings):
    torch.manual_seed(0)
    return _finished(StyleGAN2(StyleGAN2Settings(**SMALL | settings)))


def random_stylegan1(**settings):
    torch.manual_seed(0)
    return _finished(StyleGAN1(StyleGANSettings(**SMALL | settings)))


def _finished(generator):
    add_random_offsets(generator)
    generator.w_avg.normal_()
    return generator.eval().requires_grad_(False)


def random_codes(generator, count=2):
    return torch.randn(count, generator.rows, generator.w_dim, generator=torch.Generator().manual_seed(1))


class Call:
    """Pickles as `function(*arguments)`, followed by a state if there is one."""

    def __init__(self, function, *arguments, state=None):
        self.reduced = function, arguments, state

    def __reduce__(self):
        return self.reduced


Network = type("Network", (), {"__module__": "dnnlib.tflib.network"})
EasyDict = type("EasyDict", (dict,), {"__module__": "dnnlib.util"})
_reconstruct = type("_reconstruct_persistent_obj", (), {"__module__": "torch_utils.persistence"})


@contextmanager
def _nvidia_modules():
    """Pickle looks each name up as it writes it."""
    names = ("dnnlib", "dnnlib.tflib", "torch_utils")
    modules = {name: types.ModuleType(name) for name in names}
    for value in (Network, EasyDict, _reconstruct):
        modules[value.__module__] = types.SimpleNamespace(**{value.__name__: value})
    with mock.patch.dict(sys.modules, modules):
        yield


def _modulated_layers(generator):
    """The block, the layer's name, the number of its noise map, and the layer."""
    for i, block in enumerate(generator.blocks):
        for name, noise in (("up", 2 * i - 1), ("conv", 2 * i), ("to_rgb", None)):
            if getattr(block, name) is not None:
                yield i, name, noise, getattr(block, name)


def write_tensorflow(path, generator, *, extra=None, protocol=4, **options):
    first = isinstance(generator, StyleGAN1)
    synthesis = _stylegan1_variables(generator, options) if first else _stylegan2_variables(generator)
    synthesis["4x4/Const/const"] = generator.constant[None]
    mapping = {}
    for i, layer in enumerate(generator.mapping.layers):
        mapping |= {
            f"Dense{i}/weight": layer.weight.T,
            f"Dense{i}/bias": layer.bias * (2**0.5 if first else 1),
        }
    if getattr(generator.settings, "clamp", None):
        options["conv_clamp"] = generator.settings.clamp

    def network(variables, **components):
        arrays = [(name, np.array(value.numpy(), order="C")[()]) for name, value in variables.items()]
        state = {"static_kwargs": EasyDict(options), "components": EasyDict(components), "variables": arrays}
        return Call(Network, state=state | {"version": 4, "build_module_src": SOURCE})

    top = {"dlatent_avg": generator.w_avg, "lod": torch.zeros(())} | (extra or {})
    with _nvidia_modules(), path.open("wb") as file:
        average = network(top, mapping=network(mapping), synthesis=network(synthesis))
        pickle.dump((network({}), network({}), average), file, protocol)
    return path


def _stylegan2_variables(generator):
    variables = {}
    for i, name, noise, layer in _modulated_layers(generator):
        size = f"{4 << i}x{4 << i}"
        scope = f"{size}/" + {"up": "Conv0_up", "conv": "Conv1" if i else "Conv", "to_rgb": "ToRGB"}[name]
        kernel = layer.weight.permute(2, 3, 1, 0)
        variables[f"{scope}/weight"] = kernel.flip(0, 1) if name == "up" else kernel
        variables[f"{scope}/bias"] = layer.bias
        variables[f"{scope}/mod_weight"] = layer.style.weight.T
        variables[f"{scope}/mod_bias"] = layer.style.bias - 1
        if noise is not None:
            variables[f"{scope}/noise_strength"] = layer.noise_strength
            variables[f"noise{noise}"] = layer.noise[None, None]
        if generator.blocks[i].shortcut is not None:
            variables[f"{size}/Skip/weight"] = generator.blocks[i].shortcut.permute(2, 3, 1, 0)
    return variables


def _stylegan1_variables(generator, options):
    variables = {"ToRGB_lod0/weight": generator.rgb_weight.permute(2, 3, 1, 0)}
    variables["ToRGB_lod0/bias"] = generator.rgb_bias
    for row, layer in enumerate(generator.layers):
        side = len(layer.noise)
        name = {0: "Const", 1: "Conv"}.get(row, "Conv1" if row % 2 else "Conv0_up")
        scope = f"{side}x{side}/{name}"
        if row:
            kernel = layer.weight.permute(2, 3, 1, 0)
            fused = name == "Conv0_up" and options.get("fused_scale", side >= 128)
            variables[f"{scope}/weight"] = kernel.flip(0, 1) if fused else kernel
        variables[f"{scope}/bias"] = layer.bias
        variables[f"{scope}/StyleMod/weight"] = layer.style.weight.T
        variables[f"{scope}/StyleMod/bias"] = layer.style.bias
        variables[f"{scope}/Noise/weight"] = layer.noise_strength
        variables[f"noise{row}"] = layer.noise[None, None]
    return variables


def nvidia_module(tensors=None, children=None, **attributes):
    parameters = OrderedDict((name, torch.nn.Parameter(value)) for name, value in (tensors or {}).items())
    state = {"_parameters": parameters, "_buffers": OrderedDict(), "_modules": OrderedDict(children or {})}
    description = {"type": "class", "version": 6, "module_src": SOURCE, "class_name": "Module"}
    return Call(_reconstruct, EasyDict(description, state=state | attributes | {"_hooks": set()}))


def nvidia_generator(generator, *, c_dim=0, taps=(1, 3, 3, 1)):
    def dense(layer):
        tensors = {"weight": layer.weight, "bias": layer.bias}
        return nvidia_module(tensors, bias_gain=np.float64(layer.rate))

    taps = torch.tensor(taps) / sum(taps)
    layers = [{} for _ in generator.blocks]
    for i, name, noise, layer in _modulated_layers(generator):
        tensors = {"weight": layer.weight.contiguous(memory_format=torch.channels_last), "bias": layer.bias}
        if noise is not None:
            tensors |= {"noise_strength": layer.noise_strength, "noise_const": layer.noise}
            tensors["resample_filter"] = torch.outer(taps, taps)
        theirs = {"up": "conv0", "conv": "conv1", "to_rgb": "torgb"}[name]
        layers[i][theirs] = nvidia_module(tensors, {"affine": dense(layer.style)}, conv_clamp=layer.clamp)
    blocks = {}
    for i, block in enumerate(generator.blocks):
        layers[i]["skip"] = None if block.shortcut is None else nvidia_module({"weight": block.shortcut})
        blocks[f"b{4 << i}"] = nvidia_module({} if i else {"const": generator.constant}, layers[i])
    dense_layers = {f"fc{i}": dense(layer) for i, layer in enumerate(generator.mapping.layers)}
    mapping = nvidia_module({"w_avg": generator.w_avg}, dense_layers)
    return nvidia_module({}, {"synthesis": nvidia_module({}, blocks), "mapping": mapping}, c_dim=c_dim)


def write_nvidia_module(path, module):
    with _nvidia_modules(), path.open("wb") as file:
        pickle.dump({"G": nvidia_module(), "D": nvidia_module(), "G_ema": module}, file, 4)
    return path


def write_nvidia(path, generator, **options):
    return write_nvidia_module(path, nvidia_generator(generator, **options))


def write_pti(path, generator):
    with _nvidia_modules():
        torch.save(nvidia_generator(generator), path)
    return path


def rosinality_state(generator, *, noise=True):
    state = {"input.input": generator.constant.data[None]}
    for i, layer in enumerate(generator.mapping.layers, 1):
        state |= {f"style.{i}.weight": layer.weight.data, f"style.{i}.bias": layer.bias.data}
    for i, _, j, layer in _modulated_layers(generator):
        if j is None:
            prefix = f"to_rgbs.{i - 1}" if i else "to_rgb1"
            state[f"{prefix}.bias"] = layer.bias.view(1, -1, 1, 1)
        else:
            prefix = f"convs.{j - 1}" if j else "conv1"
            state[f"{prefix}.activate.bias"] = layer.bias.data
            state[f"{prefix}.noise.weight"] = layer.noise_strength[None]
            state |= {f"noises.noise_{j}": layer.noise[None, None]} if noise else {}
        state[f"{prefix}.conv.weight"] = layer.weight[None]
        state[f"{prefix}.conv.modulation.weight"] = layer.style.weight.data
        state[f"{prefix}.conv.modulation.bias"] = layer.style.bias.data
    return state


def write_rosinality(path, generator):
    content = {"g_ema": rosinality_state(generator), "latent_avg": generator.w_avg}
    torch.save(content | {"args": argparse.Namespace(size=1)}, path, _use_new_zipfile_serialization=False)
    return path


def write_e4e(path, generator, encoder=None, **options):
    state = {f"decoder.{name}": value for name, value in rosinality_state(generator).items()}
    state |= {f"encoder.{name}": value for name, value in (encoder or {}).items()}
    options = {"encoder_type": "Encoder4Editing", "start_from_latent_avg": True} | options
    mean = generator.w_avg.repeat(generator.rows, 1)
    torch.save({"state_dict": state, "opts": options, "latent_avg": mean}, path)
    return path
