"""The shell command and the Python code that make a recipe's picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from styleflow_core.shell import command_line
from styleflow_core.web.recipes import SAMPLE_TRIES, FileOrigin, Origin, Recipe, SampleOrigin, SeedOrigin


@dataclass(frozen=True)
class Reproduction:
    shell: str | None
    """None for a file that is not edited yet."""
    python: str
    start_file: str | None
    """The shell command needs the origin saved as a latent file of this name."""
    mask_file: str | None
    """Both need the brush's mask under this name."""


def stem_of(origin: Origin) -> str:
    """For naming what is exported."""
    return PurePath(origin.name).stem if isinstance(origin, FileOrigin) else f"{origin.kind}{origin.seed}"


def reproduction(domain: str, options: Mapping[str, str], recipe: Recipe, suffix: str) -> Reproduction:
    origin, stem = recipe.origin, stem_of(recipe.origin)
    output = f"{stem}-edited.{suffix}"
    mask_file = f"{stem}-mask.png" if recipe.strokes and recipe.changes else None
    # `styleflow edit` can name neither a sample nor one code among several.
    unnamed = isinstance(origin, SampleOrigin) or (
        isinstance(origin, FileOrigin) and origin.kind == "latent" and origin.count > 1
    )
    start_file = f"{stem}-start.npz" if unnamed and recipe.changes else None

    shell = None
    if recipe.changes or not isinstance(origin, FileOrigin):
        command = "edit" if recipe.changes else "render" if isinstance(origin, SeedOrigin) else "sample"
        words = ["styleflow", command, "--domain", domain]
        words += [word for name, value in options.items() for word in (f"--{name}", value)]
        words += ["--latent", _as_path(start_file)] if start_file else _shell_start(origin)
        words += ["--mask", _as_path(mask_file)] if mask_file else []
        shell = command_line([*words, *_set(recipe.changes), "-o", _as_path(output)])

    loading = [repr(domain), *(f"{name}={value!r}" for name, value in options.items())]
    python = [
        "import styleflow_core as styleflow",
        "",
        f"model = styleflow.load({', '.join(loading)})",
        f"picture = {_python_start(origin)}" + (f".masked({mask_file!r})" if mask_file else ""),
        *(f"picture = picture.edit({change!r})" for change in recipe.changes),
        f"picture.save({output!r})",
    ]
    return Reproduction(shell, "\n".join(python), start_file, mask_file)


def _shell_start(origin: Origin) -> list[str]:
    if isinstance(origin, SeedOrigin):
        return ["--seed", str(origin.seed)]
    if isinstance(origin, SampleOrigin):
        return ["--seed", str(origin.seed), "--tries", str(SAMPLE_TRIES), *_set(origin.conditions)]
    if origin.kind == "latent":
        return ["--latent", _as_path(origin.name)]
    subject = ["--subject", str(origin.index)] if origin.index else []
    return [_as_path(origin.name), "--quality", origin.quality, *subject, *["--aligned"] * origin.aligned]


def _python_start(origin: Origin) -> str:
    if isinstance(origin, SeedOrigin):
        return f"model.from_seed({origin.seed})"
    if isinstance(origin, SampleOrigin):
        conditions = ", ".join(map(repr, [1, *origin.conditions]))
        return f"next(model.sample({conditions}, seed={origin.seed}, tries={SAMPLE_TRIES}))"
    if origin.kind == "latent":
        return f"model.from_latent({origin.name!r}{f', {origin.index}' * (origin.count > 1)})"
    framing = f", subject={origin.index}" * (origin.index > 0) + ", aligned=True" * origin.aligned
    return f"model.from_photo({origin.name!r}, quality={origin.quality!r}{framing})"


def _set(changes: Sequence[str]) -> list[str]:
    return [word for change in changes for word in ("--set", change)]


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name
