"""From a loaded model to what the evaluation measures with."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from styleflow_core.api.model import Model
from styleflow_core.api.reader import AttributeReader
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.evaluation.bench import Bench
from styleflow_core.networks.precision import Sketcher, quick_precision

PICTURES = ("preview", "full", "bfloat16")


def bench_of(model: Model, judge: AttributeReader | None, pictures: str) -> Bench:
    """Without a `judge`, the steering network scores its own work."""
    if pictures not in PICTURES:
        raise unknown("kind of pictures", pictures, PICTURES)
    parts, domain, preview = model.parts, model.domain, model.parts.preview
    full, small = pictures == "full", previews_of(model, pictures)
    return Bench(
        parts.editor,
        parts.generator,
        (lambda ws: preview.of(ws, exact=True)) if full else lambda ws: small(ws[None]),
        model.reader.one,
        quick_precision(parts.device)(judge.one)
        if judge and pictures == "bfloat16"
        else (judge or model.reader).one,
        lambda picture: parts.perceptual(picture),  # fetched on first use
        domain.identity() if domain.identity else None,
        (lambda ws: preview.of(ws, exact=False)) if full and preview.head else None,
    )


def previews_of(model: Model, pictures: str) -> Callable[[Tensor], Tensor]:
    """From W+ codes to their previews."""
    preview = model.parts.preview
    if pictures != "bfloat16":
        return preview
    return partial(Sketcher(preview).draw, rough=preview.head is not None)


def judge_of(model: Model, sources: Sequence[str]) -> tuple[AttributeReader, str]:
    """From attribute networks' files and the domain's attribute functions. With its description for the report."""
    domain, steering = model.domain, model.reader.names[0]
    if steering in sources:
        raise StyleFlowError(f"{steering} steers the edits, so it cannot judge them. Give another judge.")
    judge, generator = AttributeReader(domain, sources, model.parts.device), model.parts.generator
    with torch.no_grad():
        picture = model.parts.preview(generator.broadcast(generator.w_avg[None]))
        read = {name for function in judge.functions[: len(set(sources))] for name in function(picture)}
    names = [Path(source).name for source in sources]
    if unread := [attribute.name for attribute in domain.attributes if attribute.name not in read]:
        names.append(f"the steering network for {', '.join(unread)}")
    return judge, ", then ".join(names)
