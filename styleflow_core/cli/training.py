"""`styleflow dataset`, `train` and `fit`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from styleflow_core.cli.options import (
    Device,
    DomainName,
    EncoderFile,
    FlowFile,
    GeneratorFile,
    Labellers,
    ModelName,
    OutputFile,
    OutputFolder,
    Overwrite,
    Truncation,
    load_model,
)
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.registry import installed
from styleflow_core.domain.sources import LocalFile
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.storage.outputs import Inputs, check_output

if TYPE_CHECKING:
    from styleflow_core.models.parts import Parts

SMALLEST_SIDE, LARGEST_SIDE = 8, 2048

train = Typer(help="Train one part of a model. Run a command again to resume it.")
Samples = Annotated[int, Option("-n", "--samples", min=1, help="How many pictures to generate and label.")]
Epochs = Annotated[float | None, Option(min=0, help="Passes over the data.")]
Batch = Annotated[int | None, Option(min=2)]
PreviewSteps = Annotated[int, Option(min=0, help="Training steps of the preview.")]
SearchPictures = Annotated[int, Option(min=1, help="How many edits judge each set of rows.")]


def dataset(
    domain: DomainName,
    output: OutputFolder,
    samples: Samples = 20_000,
    truncation: Truncation = 0.85,
    seeds: Annotated[Path | None, Option(help="A text file of seeds, to use in place of -n.")] = None,
    model: ModelName = None,
    generator: GeneratorFile = None,
    labellers: Labellers = None,
    device: Device = None,
) -> None:
    """Generate and label latents for `train flow`. Run it again to resume."""
    parts = load_model(domain, model, device, generator, labellers=labellers).parts
    from styleflow_core.training.fitting import make_dataset

    make_dataset(parts, output, _read_seeds(seeds) if seeds else samples, truncation)
    print(output)


@train.command("flow")
def train_flow(
    data: Annotated[Path, Argument(help="A folder from `dataset`, or the StyleFlow authors' arrays.")],
    domain: DomainName,
    output: OutputFile,
    objective: Annotated[str, Option(help="matching, or the paper's likelihood.")] = "matching",
    epochs: Epochs = None,
    batch: Batch = None,
    layers: Annotated[int, Option(min=1, help="ConcatSquash layers in the field.")] = 4,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Train the conditional flow."""
    if objective not in ("matching", "likelihood"):
        raise unknown("objective", objective, ("matching", "likelihood"))
    declared = installed().get(domain)
    _check_weights(output, "flow", [data, *data.glob("[0-9]*-[0-9]*.safetensors")], overwrite)
    from styleflow_core.models.devices import choose_device
    from styleflow_core.training.fitting import fit_flow
    from styleflow_core.training.flow import FlowTraining

    training = FlowTraining(objective=objective, epochs=epochs, batch=batch, layers=layers)  # type: ignore[arg-type]
    likelihood = fit_flow(declared, data, output, training, choose_device(device))
    print(f"{output}: held-out log-likelihood {likelihood:.1f} nats")


@train.command("attributes")
def train_attributes(
    data: Annotated[Path, Argument(help="A folder or zip file of pictures, with labels.csv.")],
    domain: DomainName,
    output: OutputFile,
    backbone: Annotated[str, Option(help="A name from timm.")] = "mobilenetv3_large_100.ra_in1k",
    size: Annotated[str, Option(help="Pictures are brought to this size: 128, or WIDTHxHEIGHT.")] = "128",
    crop: Annotated[
        str, Option(help="LEFT,TOP,RIGHT,BOTTOM: the part of the frame that the pictures show.")
    ] = "0,0,1,1",
    enlarge: Annotated[float, Option(min=1, help="The backbone sees them this much larger.")] = 1.25,
    epochs: Annotated[float, Option(min=0)] = 15,
    learning_rate: Annotated[float, Option(min=0)] = 1e-3,
    weight: Annotated[
        list[str] | None, Option(help="NAME=WEIGHT of an attribute's loss. Repeatable.")
    ] = None,
    jitter: Annotated[float, Option(min=0, help="Random shift and zoom, as a share of the side.")] = 0.04,
    frozen: Annotated[bool, Option("--frozen", help="Train only the head.")] = False,
    pretrained: bool = True,
    start: Annotated[
        Path | None, Option(help="An earlier attribute network, to go on from its backbone.")
    ] = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Train an attribute network, and score it on every tenth picture, held out."""
    declared = installed().get(domain)
    _check_weights(output, "attribute network", [start], overwrite)
    try:
        left, top, right, bottom = map(float, crop.split(","))
        weights = {
            declared.attribute(name).name: float(value)
            for name, value in (w.split("=") for w in weight or ())
        }
    except ValueError:
        raise StyleFlowError("Write --crop like 0.2,0.3,0.8,0.9 and --weight like NAME=2.") from None
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise StyleFlowError(
            f"--crop cannot be {crop}. Give left, top, right and bottom as shares from 0 to 1."
        )
    height, width = _parse_size(size)
    from styleflow_core.models.devices import choose_device
    from styleflow_core.networks.attribute_network import NetworkSettings
    from styleflow_core.training.attributes import AttributeTraining, score, train_attribute_network
    from styleflow_core.training.labelled_pictures import read_labelled_pictures

    chosen = choose_device(device)
    enlarged = round(height * enlarge), round(width * enlarge)
    settings = NetworkSettings(
        backbone=backbone,
        picture_size=(height, width),
        input_size=enlarged,
        mirror=declared.mirror_symmetric and not frozen,
        crop=(left, top, right, bottom),
    )
    training = AttributeTraining(
        epochs=epochs,
        learning_rate=learning_rate,
        jitter=jitter,
        pretrained=pretrained,
        start=start,
        frozen=frozen,
        weights=weights,
    )
    seen, held_out = read_labelled_pictures(data, declared.attributes, settings.picture_size).split()
    network = train_attribute_network(seen, declared.attributes, settings, training, output, chosen)
    print(json.dumps(score(network.read_cropped, held_out, declared.attributes, chosen)))


@train.command("generator")
def train_generator(
    pictures: Annotated[Path, Argument(help="A folder or zip file of pictures that are framed alike.")],
    output: OutputFile,
    size: Annotated[str, Option(help="Pictures are brought to this size: 64, or WIDTHxHEIGHT.")] = "64",
    steps: Annotated[int, Option(min=2, help="Photographs want ten times the default.")] = 1200,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a small StyleGAN2, for `fit --generator`."""
    shape = _parse_size(size)
    _check_weights(output, "generator", [pictures], overwrite)
    from styleflow_core.models.devices import choose_device
    from styleflow_core.training.generator import from_pictures
    from styleflow_core.training.labelled_pictures import read_pictures

    from_pictures.settings_for(shape)  # refuses a size before the pictures are read
    from_pictures.train_generator(read_pictures(pictures, shape), output, steps, choose_device(device))
    print(output)


@train.command("preview")
def train_preview(
    domain: DomainName,
    output: OutputFile,
    steps: Annotated[int, Option(min=1)] = 3000,
    model: ModelName = None,
    generator: GeneratorFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a generator's preview."""
    parts = load_model(domain, model, device, generator).parts
    _check_weights(output, "preview", _other_parts(parts, "preview"), overwrite)
    from styleflow_core.training.fitting import fit_preview

    print(f"{output}: {fit_preview(parts, output, steps):.1f} dB against the full picture")


@train.command("matte")
def train_matte(
    domain: DomainName,
    output: OutputFile,
    pictures: Annotated[int, Option(min=8)] = 400,
    model: ModelName = None,
    generator: GeneratorFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a generator's matte, with which edits of photos leave the background alone."""
    parts = load_model(domain, model, device, generator).parts
    _check_weights(output, "matte", _other_parts(parts, "matte"), overwrite)
    from styleflow_core.training.fitting import fit_matte

    fit_matte(parts, output, pictures)
    print(output)


@train.command("encoder")
def train_encoder(
    domain: DomainName,
    output: OutputFile,
    pictures: Annotated[int, Option(min=8, help="How many pictures to generate and learn from.")] = 4000,
    model: ModelName = None,
    generator: GeneratorFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a generator's encoder, from whose guess projection starts."""
    parts = load_model(domain, model, device, generator).parts
    _check_weights(output, "encoder", _other_parts(parts, "encoder"), overwrite)
    from styleflow_core.training.fitting import fit_encoder

    print(f"{output}: explains {fit_encoder(parts, output, pictures):.0%} of what shows of unseen codes")


@train.command("layers")
def train_layers(
    domain: DomainName,
    output: OutputFile,
    pictures: SearchPictures = 6,
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure which rows of W+ each attribute's edit should change."""
    _require_suffix(output, ".json")
    parts = load_model(domain, model, device, generator, flow).parts
    check_output(output, LayerMap.is_in, _other_parts(parts, "layer_map"), overwrite=overwrite)
    from styleflow_core.training.fitting import fit_layer_map

    fit_layer_map(parts, output, pictures)
    print(output)


@train.command("trim")
def train_trim(
    domain: DomainName,
    output: OutputFile,
    attributes: Annotated[
        list[str] | None, Option("--attribute", help="Only these, and not all. Repeatable.")
    ] = None,
    edits: Annotated[int, Option(min=4, help="How many to learn from, for each attribute.")] = 2000,
    model: ModelName = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a model's residual correction, which takes back what edits drag along. Its other attributes stay."""
    parts = load_model(domain, model, device).parts
    _check_weights(output, "trim", _other_parts(parts, "trim"), overwrite)
    from styleflow_core.training.fitting import fit_residual

    fit_residual(parts, output, attributes or (), edits)
    print(output)


def fit(
    domain: DomainName,
    output: OutputFolder,
    generator: GeneratorFile = None,
    model: ModelName = None,
    flow: Annotated[
        str | None, Option(help="A flow of the same latent space, to use instead of training one.")
    ] = None,
    encoder: EncoderFile = None,
    samples: Samples = 20_000,
    epochs: Epochs = None,
    preview_steps: PreviewSteps = 3000,
    search_pictures: SearchPictures = 6,
    labellers: Labellers = None,
    device: Device = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Fit again the steps that were fitted with other settings.")
    ] = False,
) -> None:
    """Every step from a generator to a model, for use with --model. Run it again to resume."""
    if encoder and encoder.endswith(".safetensors"):
        raise StyleFlowError(
            "`fit` trains an encoder of this kind itself. Give an e4e or pSp file, or no --encoder."
        )
    parts = load_model(domain, model, device, generator, flow, encoder, labellers).parts
    from styleflow_core.training import fitting
    from styleflow_core.training.flow import FlowTraining

    fitting.fit(
        parts,
        output,
        samples=samples,
        preview_steps=preview_steps,
        flow_training=FlowTraining(epochs=epochs),
        search_pictures=search_pictures,
        keep_flow=flow is not None,
        overwrite=overwrite,
    )
    print(output)


def _parse_size(text: str) -> tuple[int, int]:
    """Height and width."""
    sides = [int(side) if side.strip().isdecimal() else 0 for side in text.lower().split("x", 1)]
    if not SMALLEST_SIDE <= min(sides) <= max(sides) <= LARGEST_SIDE:
        raise StyleFlowError(
            f"--size cannot be {text}. Write it like 128 or 192x128, with sides of {SMALLEST_SIDE} to {LARGEST_SIDE}."
        )
    return sides[-1], sides[0]


def _read_seeds(path: Path) -> list[int]:
    words = path.read_text("utf-8-sig", "replace").split()
    if not words or not all(word.isdecimal() for word in words):
        raise StyleFlowError(f"{path} must hold whole numbers with spaces or line breaks between them.")
    return list(map(int, words))


def _check_weights(output: Path, kind: str, inputs: Inputs, overwrite: bool) -> None:
    _require_suffix(output, ".safetensors")
    from styleflow_core.storage.tensors import holds

    check_output(output, partial(holds, kind=kind), inputs, overwrite=overwrite)


def _other_parts(parts: "Parts", trained: str) -> list[Path]:
    """A model's files are inputs, but for the part that is being trained again."""
    return [part.path for name, part in parts.manifest if name != trained and isinstance(part, LocalFile)]


def _require_suffix(output: Path, suffix: str) -> None:
    if output.suffix != suffix:
        raise StyleFlowError(f"{output} must end in {suffix}.")
