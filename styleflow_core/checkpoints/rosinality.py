"""Files of rosinality's StyleGAN2 port, and the generator in that form inside e4e and pSp files."""

from typing import Any

from torch import Tensor

from styleflow_core.checkpoints.assembly import assemble_stylegan2, count_keys
from styleflow_core.checkpoints.values import as_float, renamed, under
from styleflow_core.networks.generators.generator import Generator

_LAYER_RENAMES = {
    r"^conv\.modulation\.": "style.",
    r"^conv\.weight$": "weight",
    r"^activate\.bias$": "bias",
    r"^noise\.weight$": "noise_strength",
}


def load(content: Any) -> Generator | None:
    state = _find_state(content)
    if state is None:
        return None
    tensors = {"constant": as_float(state["input.input"][0])}
    for i in range(count_keys(state, "style.{}.weight", start=1)):
        tensors |= {
            f"mapping.layers.{i}.{part}": as_float(state[f"style.{i + 1}.{part}"])
            for part in ("weight", "bias")
        }
    for i in range(count_blocks(state)):
        tensors |= _layer(state, f"to_rgbs.{i - 1}." if i else "to_rgb1.", f"blocks.{i}.to_rgb.")
        for layer, j in {"up": 2 * i - 1, "conv": 2 * i}.items():
            tensors |= _layer(state, f"convs.{j - 1}." if j else "conv1.", f"blocks.{i}.{layer}.")
            if f"noises.noise_{j}" in state:
                tensors[f"blocks.{i}.{layer}.noise"] = as_float(state[f"noises.noise_{j}"][0, 0])
    if content.get("latent_avg") is not None:
        mean = as_float(content["latent_avg"])
        tensors["w_avg"] = mean.reshape(-1, mean.shape[-1])[0]  # encoders keep a copy for each row
    return assemble_stylegan2(tensors)


def count_blocks(state: dict[str, Any]) -> int:
    return 1 + count_keys(state, "to_rgbs.{}.conv.weight")


def _find_state(content: Any) -> dict[str, Any] | None:
    if not isinstance(content, dict):
        return None
    for candidate in (content.get("g_ema"), content.get("g"), content.get("state_dict"), content):
        for prefix in ("", "decoder.", "module.", "decoder.module."):
            if isinstance(candidate, dict) and f"{prefix}conv1.conv.modulation.weight" in candidate:
                return under(candidate, prefix)
    return None


def _layer(state: dict[str, Any], theirs: str, ours: str) -> dict[str, Tensor]:
    layer = renamed(under(state, theirs), _LAYER_RENAMES)
    if layer:
        layer |= {"weight": layer["weight"][0], "bias": layer["bias"].flatten()}
    if "noise_strength" in layer:
        layer["noise_strength"] = layer["noise_strength"].reshape(())
    return {ours + name: tensor for name, tensor in layer.items()}
