"""From a loaded model to what the evaluation measures with."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.evaluation.bench import Bench
from styleflow_core.models.attribute_functions import JoinedAttributeFunction
from styleflow_core.models.loading import File
from styleflow_core.models.parts import Parts
from styleflow_core.networks.precision import HalfPrecision, quick_precision

PICTURES = ("preview", "full", "bfloat16")


def bench_of(parts: Parts, judge: JoinedAttributeFunction | None, pictures: str) -> Bench:
    """Without a `judge`, the steering network scores its own work."""
    if pictures not in PICTURES:
        raise unknown("kind of pictures", pictures, PICTURES)
    domain, preview = parts.domain, parts.preview
    full, small = pictures == "full", previews_of(parts, pictures)
    return Bench(
        parts.editor,
        parts.generator,
        (lambda ws: preview.of(ws, render=True)) if full else lambda ws: small(ws[None]),
        parts.attribute_function.one,
        quick_precision(parts.device)(judge.one)
        if judge and pictures == "bfloat16"
        else (judge or parts.attribute_function).one,
        lambda picture: parts.perceptual(picture),  # fetched on first use
        domain.identity() if domain.identity else None,
        (lambda ws: preview.of(ws, render=False)) if full and preview.head else None,
    )


def previews_of(parts: Parts, pictures: str) -> Callable[[Tensor], Tensor]:
    """From W+ codes to their previews."""
    preview = parts.preview
    if pictures != "bfloat16":
        return preview
    return partial(HalfPrecision(preview).draw, render=preview.head is None)


class Judge(NamedTuple):
    function: JoinedAttributeFunction | None
    name: str | None
    files: Sequence[Path]

    @classmethod
    def of(cls, parts: Parts, given: File | Sequence[File] | None) -> "Judge":
        """From attribute networks' files and the names of the domain's attribute functions."""
        sources = [fspath(each) for each in ([given] if isinstance(given, str | PathLike) else given or ())]
        if not sources:
            return cls(None, None, ())
        domain, steering, generator = parts.domain, parts.attribute_function.names[0], parts.generator
        if steering in sources:
            raise StyleFlowError(f"{steering} steers the edits, so it cannot judge them. Give another judge.")
        judge = JoinedAttributeFunction(domain, sources, parts.device)
        with torch.no_grad():
            picture = parts.preview(generator.broadcast(generator.w_avg[None]))
            read = {name for function in judge.functions[: len(set(sources))] for name in function(picture)}
        names = [Path(source).name for source in sources]
        if unread := [attribute.name for attribute in domain.attributes if attribute.name not in read]:
            names.append(f"the steering network for {', '.join(unread)}")
        files = [Path(source) for source in sources if source not in domain.attribute_functions]
        return cls(judge, ", then ".join(names), files)
