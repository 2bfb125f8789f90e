"""NVIDIA's TensorFlow pickles, of StyleGAN 1 and 2."""

from typing import Any

from torch import Tensor

from styleflow_core.checkpoints.assembly import (
    CONDITIONAL,
    assemble_stylegan1,
    assemble_stylegan2,
    count_keys,
)
from styleflow_core.checkpoints.pickles import Record
from styleflow_core.checkpoints.reader import Unsupported
from styleflow_core.checkpoints.values import as_float
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.networks.generators.stylegan_layers import GAIN

FIRST_FUSED_SIDE = 128

# These change the maths without changing the tensors, so any other value would give a wrong picture.
_REQUIRED_OPTIONS = {
    "nonlinearity": "lrelu",
    "mapping_nonlinearity": "lrelu",
    "resample_kernel": [1, 3, 3, 1],
    "blur_filter": [1, 2, 1],
    "use_wscale": True,
    "use_pixel_norm": False,
    "use_instance_norm": True,
    "use_styles": True,
    "const_input_layer": True,
}


def load(content: Any) -> Generator | None:
    network = content[-1] if isinstance(content, tuple | list) and content else content
    if not isinstance(network, Record) or not network.name.endswith("tflib.network.Network"):
        return None
    parts = [network.state, *(part.state for part in network.state.get("components", {}).values())]
    variables = {name: as_float(value) for part in parts for name, value in part["variables"]}
    options = {name: value for part in parts for name, value in part["static_kwargs"].items()}
    if any(name.startswith(("LabelConcat", "LabelEmbed")) for name in variables):
        raise Unsupported(CONDITIONAL)
    for name, required in _REQUIRED_OPTIONS.items():
        value = options.get(name, required)
        if (list(value) if isinstance(value, tuple) else value) != required:
            raise Unsupported(f"a generator trained with an unusual `{name}`")
    settings = {
        "mapping_rate": options.get("mapping_lrmul", 0.01),
        "normalise_z": options.get("normalize_latents", True),
    }
    if "4x4/Conv/StyleMod/weight" in variables:
        return assemble_stylegan1(_stylegan1(variables, options.get("fused_scale", "auto")), **settings)
    if "4x4/Conv/mod_weight" not in variables:
        return None
    if "ToRGB_lod0/weight" in variables:
        raise Unsupported("a progressively grown StyleGAN2 (config b, c or d)")
    return assemble_stylegan2(_stylegan2(variables), clamp=options.get("conv_clamp"), **settings)


def _stylegan2(variables: dict[str, Tensor]) -> dict[str, Tensor]:
    tensors = _common(variables, bias_gain=1)
    for i in range(_count_blocks(variables)):
        scope = f"{4 << i}x{4 << i}"
        layers = {"up": "Conv0_up", "conv": "Conv1" if i else "Conv", "to_rgb": "ToRGB"}
        for layer, theirs in layers.items():
            name, source = f"blocks.{i}.{layer}", f"{scope}/{theirs}"
            if f"{source}/weight" not in variables:
                continue
            tensors[f"{name}.weight"] = _kernel(variables[f"{source}/weight"], reverse=layer == "up")
            tensors[f"{name}.bias"] = variables[f"{source}/bias"]
            tensors[f"{name}.style.weight"] = variables[f"{source}/mod_weight"].T
            tensors[f"{name}.style.bias"] = variables[f"{source}/mod_bias"] + 1
            if f"{source}/noise_strength" in variables:
                tensors[f"{name}.noise_strength"] = variables[f"{source}/noise_strength"]
                tensors[f"{name}.noise"] = variables[f"noise{2 * i - (layer == 'up')}"][0, 0]
        if f"{scope}/Skip/weight" in variables:
            tensors[f"blocks.{i}.shortcut"] = _kernel(variables[f"{scope}/Skip/weight"])
    return tensors


def _stylegan1(variables: dict[str, Tensor], fused_scale: bool | str) -> dict[str, Tensor]:
    if variables.get("lod", 0) > 0:
        raise Unsupported("a StyleGAN1 whose progressive growing has not finished")
    tensors = _common(variables, bias_gain=1 / GAIN)  # its activation's gain does not reach the bias
    tensors |= {
        "rgb_weight": _kernel(variables["ToRGB_lod0/weight"]),
        "rgb_bias": variables["ToRGB_lod0/bias"],
    }
    for row in range(2 * _count_blocks(variables)):
        side, name = 4 << row // 2, f"layers.{row}"
        source = f"{side}x{side}/" + (("Const", "Conv") if side == 4 else ("Conv0_up", "Conv1"))[row % 2]
        if row:
            fused = side >= FIRST_FUSED_SIDE if fused_scale == "auto" else bool(fused_scale)
            tensors[f"{name}.weight"] = _kernel(variables[f"{source}/weight"], reverse=fused and row % 2 == 0)
        tensors[f"{name}.bias"] = variables[f"{source}/bias"]
        tensors[f"{name}.style.weight"] = variables[f"{source}/StyleMod/weight"].T
        tensors[f"{name}.style.bias"] = variables[f"{source}/StyleMod/bias"]
        if f"{source}/Noise/weight" in variables:
            tensors[f"{name}.noise_strength"] = variables[f"{source}/Noise/weight"]
            tensors[f"{name}.noise"] = variables[f"noise{row}"][0, 0]
    return tensors


def _common(variables: dict[str, Tensor], bias_gain: float) -> dict[str, Tensor]:
    tensors = {"constant": variables["4x4/Const/const"][0]}
    if "dlatent_avg" in variables:
        tensors["w_avg"] = variables["dlatent_avg"]
    for i in range(count_keys(variables, "Dense{}/weight")):
        tensors[f"mapping.layers.{i}.weight"] = variables[f"Dense{i}/weight"].T
        tensors[f"mapping.layers.{i}.bias"] = bias_gain * variables[f"Dense{i}/bias"]
    return tensors


def _count_blocks(variables: dict[str, Tensor]) -> int:
    return 1 + sum(name.endswith("/Conv1/weight") for name in variables)


def _kernel(weight: Tensor, reverse: bool = False) -> Tensor:
    return (weight.flip(0, 1) if reverse else weight).permute(3, 2, 0, 1)
