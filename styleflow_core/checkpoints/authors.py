"""The training set of the StyleFlow authors' program: NumPy files, in a folder or a zip file."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import torch
from torch import Tensor

from styleflow_core.checkpoints.reader import explaining, read_checkpoint
from styleflow_core.checkpoints.values import as_float
from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError

Layout = Mapping[tuple[str, ...], int]


def read_training_arrays(folder_or_zip: Path, layout: Layout | None = None) -> tuple[Tensor, Tensor]:
    """w (N, width) and conditions. Each distinct row of a W+ code is one sample.

    `layout` is a domain's `authors_arrays`. The default is that of the first installed domain that has one.
    """
    layout = layout or next(
        filter(None, (each.authors_arrays for each in installed().domains.values())), None
    )
    if not layout:
        raise StyleFlowError(f"No installed domain says what the arrays in {folder_or_zip} mean.")
    widths = {names[0]: width for names, width in layout.items()}
    with explaining(folder_or_zip):
        arrays = _read_arrays(folder_or_zip, [("latents",), *layout])
        latents = arrays["latents"]
        if latents.ndim < 2 or not latents.numel():
            raise StyleFlowError(
                f"The latents in {folder_or_zip} must have the shape (samples, 1, rows, width)."
            )
        for name, width in widths.items():
            if arrays[name].shape[:1] != latents.shape[:1] or arrays[name][0].numel() != width:
                raise StyleFlowError(
                    f"{name}.npy in {folder_or_zip} has the shape {tuple(arrays[name].shape)}. "
                    f"It needs {width} values for each of the {len(latents)} latents."
                )
        for name, array in arrays.items():
            if not array.isfinite().all():
                raise StyleFlowError(
                    f"{name}.npy in {folder_or_zip} holds NaN or infinite values. Remove them."
                )
    conditions = torch.cat([arrays[name].flatten(1) for name in widths], 1)
    ws = latents.reshape(len(latents), -1, latents.shape[-1])
    samples, rows = _distinct_rows(ws).nonzero(as_tuple=True)
    return ws[samples, rows], conditions[samples]


def _read_arrays(path: Path, wanted: Sequence[tuple[str, ...]]) -> dict[str, Tensor]:
    """The files may lie one folder down, as they do in most archives."""
    found: dict[str, Any]
    if path.is_dir():
        found = {file.stem: file for file in [*sorted(path.glob("*/*.npy")), *path.glob("*.npy")]}
    else:
        content = read_checkpoint(path)
        found = (
            {PurePosixPath(name).name: content[name] for name in content} if isinstance(content, dict) else {}
        )
    arrays = {}
    for spellings in wanted:
        name = spellings[0]
        entry = next((found[spelling] for spelling in spellings if spelling in found), None)
        if entry is None:
            raise StyleFlowError(
                f"{path} has no {name}.npy. "
                f"Give a folder or zip file with {', '.join(each[0] + '.npy' for each in wanted)}."
            )
        arrays[name] = as_float(read_checkpoint(entry) if isinstance(entry, Path) else entry)
    return arrays


def _distinct_rows(ws: Tensor) -> Tensor:
    """(N, rows): whether each row differs from all those above it."""
    distinct = torch.ones(ws.shape[:2], dtype=torch.bool)
    for row in range(ws.shape[1]):
        samples = distinct[:, row].nonzero()[:, 0]
        distinct[samples, row + 1 :] &= (ws[samples, row + 1 :] != ws[samples, row, None]).any(2)
    return distinct
