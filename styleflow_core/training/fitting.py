"""Making a model: each step alone, and `fit` for all of them. Every step resumes when run again."""

import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from styleflow_core.checkpoints.authors import read_training_arrays
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.manifest import MANIFEST
from styleflow_core.domain.schema import require_schema, schema_of
from styleflow_core.domain.sources import LocalFile
from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.models.loading import load_parts
from styleflow_core.models.parts import Parts
from styleflow_core.networks.generators.generator import StagedGenerator
from styleflow_core.networks.precision import quick_precision
from styleflow_core.networks.preview import Preview
from styleflow_core.storage.fingerprints import fingerprint
from styleflow_core.training import workers
from styleflow_core.training.dataset import (
    BATCH,
    DESCRIPTION,
    FIRST_SEED,
    Dataset,
    DatasetDescription,
    read_dataset,
    write_dataset,
)
from styleflow_core.training.encoder import train_encoder
from styleflow_core.training.estimates import fit_seconds, in_words
from styleflow_core.training.flow import FlowTraining, train_flow
from styleflow_core.training.layer_search import LayerSearch
from styleflow_core.training.matte import train_matte
from styleflow_core.training.preview import preview_psnr, train_preview
from styleflow_core.training.refitting import (
    DATASET,
    ENCODER,
    FLOW,
    LAYERS,
    PREVIEW,
    Settings,
    first_manifest,
    without_stale,
)
from styleflow_core.training.residual import ResidualTraining

PREVIEW_STEPS = 3000
PREVIEW_PAYS_FROM = 2000  # samples
ENCODER_PICTURES = 4000
ENCODER_PAYS_FROM = 128  # pixels on the longer side: smaller pictures are projected in moments anyway
EXAMPLES = 200  # pictures that show what values occur, for a flow that does not say


def make_dataset(parts: Parts, folder: Path, samples: int | Sequence[int], truncation: float) -> None:
    """`samples` is a count, or the seeds.

    Pictures are labelled from the preview. For a large set, a model without one has it fitted first.
    """
    preview = parts.preview
    if preview.needs_head and (samples if isinstance(samples, int) else len(samples)) >= PREVIEW_PAYS_FROM:
        if not (folder / PREVIEW).exists():
            fit_preview(parts, folder / PREVIEW, PREVIEW_STEPS)
        preview = Preview.load(folder / PREVIEW, parts.generator)
    label_samples(parts, folder, samples, truncation, preview)
    workers.wait_for_all()


def label_samples(
    parts: Parts,
    folder: Path,
    samples: int | Sequence[int],
    truncation: float,
    draw: Callable[[Tensor], Tensor],
) -> None:
    """Write a data set, read from the pictures that `draw` makes of W+ codes."""
    description = DatasetDescription(
        domain=parts.domain.name,
        labeller=",".join(parts.attribute_function.names),
        truncation=truncation,
        samples=samples if isinstance(samples, int) else len(samples),
        seeds=None if isinstance(samples, int) else tuple(samples),
        signature=parts.signature,
        attribute_schema=schema_of(parts.domain.attributes),
    )
    write_dataset(folder, description, parts.generator, lambda ws: parts.attribute_function(draw(ws)))


def fit_flow(domain: Domain, data: Path, output: Path, training: FlowTraining, device: torch.device) -> float:
    """From a folder of `make_dataset`, or the authors' arrays. Gives the held-out log-likelihood."""
    if (data / DESCRIPTION).exists():
        if (made_for := DatasetDescription.read(data / DESCRIPTION).domain) != domain.name:
            raise StyleFlowError(f"{data} is a data set for {made_for}. Use it with --domain {made_for}.")
        require_schema(data, DatasetDescription.read(data / DESCRIPTION).attribute_schema, domain.attributes)
        dataset = read_dataset(data)
    else:
        attributes = domain.authors_attributes(data)
        layout = domain.authors_arrays or {("attributes",): sum(each.width for each in attributes)}
        w, conditions = read_training_arrays(data, layout)
        columns = conditions.split([attribute.width for attribute in attributes], 1)
        dataset = Dataset(w, {a.name: column for a, column in zip(attributes, columns, strict=True)}, None)
    return train_flow(dataset, domain.attributes, training, output, device)[1]


def fit_preview(parts: Parts, output: Path, steps: int) -> float:
    """Gives the preview's PSNR against the full picture."""
    return preview_psnr(train_preview(_staged(parts), output, steps))


def fit_matte(parts: Parts, output: Path, pictures: int) -> None:
    train_matte(_staged(parts), parts.preview, output, pictures)


def fit_encoder(parts: Parts, output: Path, pictures: int) -> float:
    """Gives the share of w's visible variance that the encoder explains, on unseen pictures."""
    return train_encoder(parts.preview, parts.perceptual, output, pictures)


def fit_layer_map(parts: Parts, output: Path, pictures: int) -> None:
    editor = parts.without_residual
    if not len(editor.flow.examples):
        editor = replace(editor, flow=with_examples(editor.flow, parts))
    search = LayerSearch(editor, parts.preview, parts.attribute_function.one, pictures)
    search.run().model_copy(update={"signature": parts.signature}).write(output)


def fit_residual(parts: Parts, output: Path, names: Sequence[str], edits: int) -> None:
    """For the named attributes, or else all of them."""
    domain = parts.domain
    chosen = [parts.without_residual.editable(name).name for name in names or parts.flow.attributes]
    identity = domain.identity() if domain.identity else None
    read = quick_precision(parts.device)(parts.attribute_function.with_gradients)
    training = ResidualTraining(
        parts.without_residual, parts.preview, read, parts.perceptual, identity, edits
    )
    training.run(chosen, parts.prior, output)


def fit(
    source: Parts,
    folder: Path,
    *,
    samples: int = 20_000,
    truncation: float = 0.85,
    preview_steps: int = PREVIEW_STEPS,
    flow_training: FlowTraining | None = None,
    search_pictures: int = 6,
    keep_flow: bool = False,
    overwrite: bool = False,
) -> Parts:
    """A whole model for `source`'s generator, in `folder`. With `keep_flow`, `source`'s flow serves it.

    Steps that ran there with other settings are an error, or with `overwrite` are fitted again.
    """
    domain, training = source.domain, flow_training or FlowTraining()
    manifest = first_manifest(source, folder, overwrite)
    files = [Path(name) for name in source.attribute_function.names if name not in domain.attribute_functions]
    drawn = {"--preview-steps": preview_steps} if isinstance(source.generator, StagedGenerator) else {}
    read = drawn | {
        "--labeller": ",".join(source.attribute_function.names),
        "labeller's file": fingerprint(files, {}),
        "the domain's attributes": schema_of(domain.attributes),
    }
    data = read | {"truncation": truncation}
    trained = data | {
        "--samples": samples,
        "--epochs or other training": training.model_dump(),
        "--flow": None,
    }
    flow = {"--flow": source.flow.digest()} if keep_flow else trained
    steps: dict[str, Settings] = {
        PREVIEW: drawn,
        DATASET: {} if keep_flow else data,
        FLOW: flow,
        LAYERS: read | flow | {"--search-pictures": search_pictures},
        ENCODER: drawn | {"--samples": min(samples, ENCODER_PICTURES)},
    }
    manifest = without_stale(source, folder, manifest, steps, overwrite)

    def with_part(**files: str | None) -> Parts:
        """The folder is a usable model after each step."""
        nonlocal manifest
        manifest = manifest.model_copy(
            update={k: LocalFile(path=Path(name)) for k, name in files.items() if name}
        )
        workers.wait_for_all()
        manifest.write(folder / MANIFEST)
        return load_parts(
            domain, folder, labellers=source.attribute_function.names, device=str(source.device)
        )

    if keep_flow and not (folder / FLOW).exists():
        kept = deepcopy(source.flow)
        kept.signature = source.signature  # the authors' has none
        kept.save(folder / FLOW)
    parts = with_part()
    served = manifest.encoder or domain.projector or max(parts.generator.size) < ENCODER_PAYS_FROM
    encoder_pictures = 0 if served else max(min(samples, ENCODER_PICTURES), 8)
    if not (folder / FLOW).exists() and workers.rank() == 0:
        seconds = fit_seconds(parts, samples, preview_steps, search_pictures, encoder_pictures)
        _say(f"A whole fit takes {in_words(seconds)} here. If it is stopped, the same command resumes it.")
    if parts.preview.needs_head and preview_steps:
        if not (folder / PREVIEW).exists():
            _say(f"preview: {fit_preview(parts, folder / PREVIEW, preview_steps):.1f} dB")
        parts = with_part(preview=PREVIEW)
    if not (folder / FLOW).exists():
        make_dataset(parts, folder / DATASET, samples, truncation)
        fit_flow(domain, folder / DATASET, folder / FLOW, training, source.device)
    parts = with_part(flow=FLOW)
    if not (folder / LAYERS).exists() and workers.rank() == 0:
        fit_layer_map(parts, folder / LAYERS, search_pictures)
    parts = with_part(layer_map=LAYERS)
    if not encoder_pictures:
        return parts
    if not (folder / ENCODER).exists():
        fit_encoder(parts, folder / ENCODER, encoder_pictures)
    return with_part(encoder=ENCODER)


def with_examples(flow: AttributeFlow, parts: Parts) -> AttributeFlow:
    generator, preview = parts.generator, parts.preview
    flow = deepcopy(flow)
    with torch.no_grad():
        codes = generator.broadcast(generator.draw(list(range(FIRST_SEED, FIRST_SEED + EXAMPLES)), 0.85))
        conditions = torch.cat(
            [flow.condition(parts.attribute_function(preview(ws))) for ws in codes.split(BATCH)]
        )
    flow.examples = conditions[conditions.isfinite().all(1)]
    return flow


def _staged(parts: Parts) -> StagedGenerator:
    if not isinstance(parts.generator, StagedGenerator):
        raise StyleFlowError(
            "Only a StagedGenerator can have a preview or a matte. Others work without them."
        )
    return parts.generator


def _say(text: str) -> None:
    print(text, file=sys.stderr)
