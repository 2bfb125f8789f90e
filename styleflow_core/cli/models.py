"""`styleflow models`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from styleflow_core.cli.options import ModelName, OutputFile, Overwrite, load_model
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import cache_folder, fetch, is_cached, parse_source
from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.finding import find_model
from styleflow_core.storage.outputs import check_output

app = typer.Typer(help="List, fetch and convert models.")
AnyDomain = Annotated[str | None, typer.Option("--domain", help="The default is every installed domain.")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context, domain: AnyDomain = None) -> None:
    if context.invoked_subcommand is None:
        list_models(domain)


@app.command("list")
def list_models(domain: AnyDomain = None) -> None:
    """Each model, and whether it is ready to use."""
    for declared in _chosen(domain):
        for name in declared.models:
            try:
                manifest = find_model(declared, name)[1]
            except StyleFlowError as error:
                print(f"{declared.name} {name} (unusable): {error}")
                continue
            state = "ready" if all(map(is_cached, manifest.sources)) else "downloads on first use"
            print(f"{declared.name} {name} ({state}): {manifest.description}")


@app.command("fetch")
def fetch_models(domain: AnyDomain = None, model: ModelName = None) -> None:
    """Download all that a model needs, so that it works offline. The default is each domain's default model."""
    from styleflow_core.projection.perceptual import SOURCE as PERCEPTUAL

    for declared in _chosen(domain):
        if declared.models or model:
            loaded = load_model(declared.name, model, "cpu")
            for source in (*loaded.parts.manifest.sources, *declared.downloads, PERCEPTUAL):
                fetch(source)
            height, width = loaded.parts.generator.size
            print(f"{declared.name} {loaded.name} ({width}×{height}) is ready. The cache is {cache_folder()}")


@app.command()
def convert(
    checkpoint: Annotated[str, typer.Argument(help="A generator in any format.")],
    output: OutputFile,
    overwrite: Overwrite = False,
) -> None:
    """Write a generator as safetensors."""
    if output.suffix != ".safetensors":
        raise StyleFlowError(f"{output} must end in .safetensors.")
    path: Path = fetch(parse_source(checkpoint))
    from styleflow_core.checkpoints.generators import KIND, load_generator, save_generator
    from styleflow_core.storage.tensors import holds

    check_output(output, partial(holds, kind=KIND), [path], overwrite=overwrite)
    save_generator(load_generator(path), output)
    print(output)


def _chosen(domain: str | None) -> list[Domain]:
    return [installed().get(domain)] if domain else list(installed().domains.values())
