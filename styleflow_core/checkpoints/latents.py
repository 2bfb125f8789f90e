"""Latent codes, as the usual tools write them."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from styleflow_core.checkpoints.archives import require_proportion
from styleflow_core.checkpoints.reader import explaining, read_checkpoint
from styleflow_core.checkpoints.values import as_float, is_numeric
from styleflow_core.errors import StyleFlowError

USUAL_KEYS = ("w", "ws", "w_plus", "latent", "latents", "dlatent", "dlatents")
W_PLUS_ROW_COUNTS = range(8, 21, 2)  # those of generators from 32 to 2048 px


def read_latents(path: Path, *, rows: int, width: int) -> Tensor:
    """Every code in the file, as W+ (N, rows, width). A single w is repeated in each row."""
    with explaining(path):
        arrays = _find_arrays(path, read_checkpoint(path))
        require_proportion(path, sum(array.nbytes for array in arrays))  # a pickle can repeat one array
        codes = torch.cat([as_w_plus(path, as_float(array), rows, width) for array in arrays])
    if not codes.isfinite().all():
        raise StyleFlowError(f"{path} holds NaN or infinite values. Make the latent code again.")
    return codes


def _find_arrays(path: Path, content: Any) -> list[Any]:
    if isinstance(content, dict):
        content = _choose_entry(path, content)
    arrays = list(content) if isinstance(content, list | tuple) else [content]
    if not arrays or not all(is_numeric(array) and 0 not in array.shape for array in arrays):
        raise StyleFlowError(f"{path} holds no latent code. Give a file with an array of w or W+ values.")
    return arrays


def _choose_entry(path: Path, entries: dict[Any, Any]) -> Any:
    if "w" in entries:
        return entries["w"]
    if entries and all(isinstance(entry, dict) and "latent" in entry for entry in entries.values()):
        return [entry["latent"] for entry in entries.values()]  # rosinality's projector: one for each picture
    keys = [key for key in entries if str(key).lower() in USUAL_KEYS]
    keys = keys or [key for key, entry in entries.items() if is_numeric(entry) or isinstance(entry, list)]
    if len(keys) > 1:
        names = ", ".join(repr(str(key)[:30]) for key in keys[:4]) + (", …" if len(keys) > 4 else "")
        raise StyleFlowError(
            f"{path} holds several arrays ({names}). Save the latent code under the key 'w'."
        )
    if keys == ["z"]:
        raise StyleFlowError(f"{path} holds z, not w. Map it with its generator and save that under 'w'.")
    return entries[keys[0]] if keys else None


def as_w_plus(path: Path, array: Tensor, rows: int, width: int) -> Tensor:
    shape = tuple(array.shape)
    sides = [side for side in shape[:-1] if side != 1]
    if shape[-1:] != (width,) or len(sides) > 2:
        raise StyleFlowError(
            f"{path} holds an array of shape {shape}, and this generator's codes are ({rows}, {width}). "
            "Use the generator that the code was made for."
        )
    found = shape[-2] if len(shape) > 1 else 1
    if len(shape) == 2 and found != rows and found not in W_PLUS_ROW_COUNTS:
        found = 1  # a batch of w
    if found not in (1, rows):
        hint = f", or save a batch of w as ({found}, 1, {width})" if len(shape) == 2 else ""
        raise StyleFlowError(
            f"{path} holds a code with {found} rows, and this generator takes {rows}. "
            f"Use the generator that the code was made for{hint}."
        )
    return array.reshape(-1, found, width).expand(-1, rows, -1)
