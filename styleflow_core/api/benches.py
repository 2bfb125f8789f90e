"""From a loaded model to what the evaluation measures with."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from torch import Tensor

from styleflow_core.api.model import Model
from styleflow_core.api.reader import AttributeReader
from styleflow_core.domain.protocols import AttributeFunction
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.evaluation.bench import Bench
from styleflow_core.networks.attribute_network import AttributeNetwork
from styleflow_core.projection.precision import Sketcher, quick_precision

PICTURES = ("preview", "full", "bfloat16")


def bench_of(model: Model, judge: str | None, pictures: str) -> Bench:
    """`judge` is an attribute network's file or one of the domain's attribute functions."""
    if pictures not in PICTURES:
        raise unknown("kind of pictures", pictures, PICTURES)
    parts, domain, preview = model.parts, model.domain, model.parts.preview
    full, small = pictures == "full", previews_of(model, pictures)
    return Bench(
        parts.editor,
        parts.generator,
        (lambda ws: preview.of(ws, exact=True)) if full else lambda ws: small(ws[None]),
        model.reader.one,
        (_judge(model, judge, halved=pictures == "bfloat16") if judge else model.reader).one,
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


def _judge(model: Model, source: str, *, halved: bool) -> AttributeReader:
    domain, device = model.domain, model.parts.device
    if source in domain.attribute_functions:
        if source == model.reader.names[0]:
            raise StyleFlowError(f"{source} steers the edits, so it cannot judge them. Give another judge.")
        return AttributeReader(domain, [source], device)
    network = AttributeNetwork.load(Path(source), domain.attributes).to(device)
    if unread := [attribute.name for attribute in domain.attributes if attribute.name not in network.codings]:
        raise StyleFlowError(f"{source} does not read {', '.join(unread)}. Train it on every attribute.")
    function: AttributeFunction = quick_precision(device)(network.forward) if halved else network
    return AttributeReader(
        domain.model_copy(update={"attribute_functions": {"judge": lambda: function}}), (), device
    )
