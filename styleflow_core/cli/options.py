"""Options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.registry import installed
from styleflow_core.editing.changes import Change
from styleflow_core.editing.subject_changes import for_subject
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.finding import find_model, with_presets

if TYPE_CHECKING:
    from styleflow_core.api.model import Model

MOST_SEEDS = 100_000

DomainName = Annotated[str, Option("--domain", help="One of `styleflow domains`.")]
ModelName = Annotated[
    str | None, Option("--model", help="One of `styleflow models`, or a folder from `fit`.")
]
GeneratorFile = Annotated[
    str | None, Option("--generator", help="Your own checkpoint: a path or hf://owner/repo/file.")
]
FlowFile = Annotated[
    str | None, Option("--flow", help="Your own flow, from `train flow` or the StyleFlow authors.")
]
EncoderFile = Annotated[
    str | None, Option("--encoder", help="A file from `train encoder`, e4e or pSp, to project photos with.")
]
Labellers = Annotated[
    list[str] | None,
    Option("--labeller", help="An attribute function to prefer, by name or file. Repeatable."),
]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. The default is the best one present.")]
Seed = Annotated[int | None, Option(help="A generated picture, numbered as in NVIDIA's tools.", min=0)]
Seeds = Annotated[
    str | None,
    Option("--seed", help="Generated pictures, numbered as in NVIDIA's tools: 7, or 0..99, or 1,5,7."),
]
Latent = Annotated[Path | None, Option(help="A latent file: .npz, .npy, .pt or .pickle.")]
Truncation = Annotated[float, Option(help="Lower is more typical, higher more varied.")]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set", help="NAME=VALUE, NAME+=AMOUNT or NAME-=AMOUNT, in order. N:NAME=VALUE is for subject N."
    ),
]
Aligned = Annotated[bool, Option("--aligned", help="The picture is already framed as the generator's are.")]
Quality = Annotated[
    str, Option(help="fast, balanced or best: how closely, and slowly, a photo is reconstructed.")
]
Output = Annotated[
    Path, Option("-o", "--output", help="A file if it has a picture's suffix, otherwise a folder.")
]
OutputFile = Annotated[Path, Option("-o", "--output", help="The file to write.")]
OutputFolder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]
SubjectIndex = Annotated[int, Option(min=0, help="Which subject of a photo; 0 is the largest.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Also replace files that StyleFlow did not make. An input never is.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def declared_domain(domain: str, model: str | None) -> Domain:
    """As that model has it, without loading any network."""
    declared = installed().get(domain)
    return declared if model is None else with_presets(declared, find_model(declared, model)[1])


def checked_changes(domain: str, model: str | None, texts: list[str] | None) -> list[Change]:
    """Mistakes are named before anything slow is loaded."""
    declared, changes = declared_domain(domain, model), [Change.parse(text) for text in texts or ()]
    for change in changes:
        for_subject(change)[1].check(declared)
    return changes


def parse_seeds(text: str | None) -> list[int]:
    """A range includes both ends, and can be written 0-99 too."""
    seeds: list[int] = []
    for item in text.split(",") if text is not None else ():
        ends = re.fullmatch(r"\s*([0-9]{1,10})(?:(?:\.\.|-)([0-9]{1,10}))?\s*", item)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
        if not span or span[-1] >= 2**32:
            raise StyleFlowError(
                f"--seed cannot be {text!r}. Use whole numbers from 0 to {2**32 - 1}: 7, or 0..99, or 1,5,7."
            )
        if len(seeds) + len(span) > MOST_SEEDS:
            raise StyleFlowError(f"--seed names more than {MOST_SEEDS} pictures. Split it over several runs.")
        seeds += span
    return list(dict.fromkeys(seeds))


def one_source(given: dict[str, object]) -> None:
    if sum(value is not None for value in given.values()) != 1:
        raise StyleFlowError(f"Give exactly one of {', '.join(given)}.")


def load_model(
    domain: str,
    model: str | None,
    device: str | None,
    generator: str | None = None,
    flow: str | None = None,
    encoder: str | None = None,
    labellers: list[str] | None = None,
) -> "Model":
    declared = installed().get(domain)
    from styleflow_core.api.model import load

    return load(
        declared,
        model,
        generator=generator,
        flow=flow,
        encoder=encoder,
        labellers=labellers or (),
        device=device,
    )
