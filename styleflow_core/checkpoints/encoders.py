"""The encoder in an e4e or pSp file."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from styleflow_core.checkpoints.assembly import count_keys, fill, hollow
from styleflow_core.checkpoints.reader import Unsupported, explaining, read_checkpoint
from styleflow_core.checkpoints.rosinality import count_blocks
from styleflow_core.checkpoints.values import as_float, renamed, under
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.e4e import E4E, E4ESettings

_GIVES_OFFSETS = {"Encoder4Editing": True, "GradualStyleEncoder": False}


def load_encoder(path: Path) -> E4E:
    """Its W+ codes are for the generator that `load_generator` finds in the same file."""
    with explaining(path):
        content = read_checkpoint(path)
        state = content.get("state_dict") if isinstance(content, dict) else None
        if not isinstance(state, dict) or not under(state, "encoder."):
            raise StyleFlowError(f"{path} holds no encoder. Give an e4e or pSp checkpoint.")
        state = renamed(state, {r"^(encoder|decoder)\.module\.": r"\1."})
        tensors, options = under(state, "encoder."), content["opts"]
        if options["encoder_type"] not in _GIVES_OFFSETS:
            raise Unsupported(f"an encoder of the type {options['encoder_type'][:40]!r}")
        if tensors["input_layer.0.weight"].shape[1] != 3:
            raise Unsupported("an encoder whose input is not one RGB picture")
        settings = _settings(tensors, under(state, "decoder."), _GIVES_OFFSETS[options["encoder_type"]])
        encoder = hollow(lambda: E4E(settings))
        counters = {
            name: torch.tensor(0) for name in encoder.state_dict() if name.endswith("num_batches_tracked")
        }
        return fill(encoder, tensors | counters | {"latent_avg": _latent_avg(content, settings)})


def _settings(tensors: dict[str, Tensor], decoder: dict[str, Tensor], offsets: bool) -> E4ESettings:
    slopes = "body.{}.res_layer.2.weight"
    widths = [len(tensors[slopes.format(unit)]) for unit in range(count_keys(tensors, slopes))]
    channels = sorted(set(widths))
    sizes = {
        # Some files have more heads than their generator has rows.
        "rows": 2 * count_blocks(decoder) if decoder else count_keys(tensors, "styles.{}.linear.weight"),
        "w_dim": len(tensors["styles.0.linear.weight"]),
        "channels": channels,
        "units": [widths.count(width) for width in channels],
        "squeeze": widths[0] // len(tensors["body.0.res_layer.5.fc1.weight"]),
    }
    return E4ESettings.model_validate(sizes | {"offsets": offsets})


def _latent_avg(content: dict[str, Any], settings: E4ESettings) -> Tensor:
    shape = settings.rows, settings.w_dim
    if not content["opts"].get("start_from_latent_avg", "latent_avg" in content):
        return torch.zeros(shape)
    return as_float(content["latent_avg"]).reshape(-1, settings.w_dim)[: settings.rows].expand(shape)
