"""Write a plugin that works as it stands."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from string import Template

from styleflow_core.domain.declaration import INTERFACE_VERSION
from styleflow_core.domain.registry import declared_by, installed
from styleflow_core.errors import StyleFlowError

TEMPLATE = Path(__file__).with_name("template")
EXAMPLE_SAMPLES = 4000


def write_plugin(name: str, folder: Path) -> None:
    """The folder is complete, or else as it was."""
    _check_name(name)
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise StyleFlowError(f"{folder} exists already, and nothing is overwritten. Choose another with -o.")
    package = f"styleflow_{name.replace('-', '_')}"
    try:
        _copy_template(folder, {"name": name, "package": package, "interface": str(INTERFACE_VERSION)})
        _fit_example(folder, package)
    except BaseException:
        for written in folder.glob("*") if existed else [folder] * folder.is_dir():
            shutil.rmtree(written) if written.is_dir() else written.unlink()
        raise


def _check_name(name: str) -> None:
    """It becomes part of a distribution's name and of a module's, so it must be valid in both."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise StyleFlowError(
            f"A domain cannot be called {name!r}. Start with a letter, and use only a-z and digits, "
            "with - or _ between words."
        )
    if name.replace("_", "-") in {taken.replace("_", "-") for taken in ("core", *installed().origins)}:
        raise StyleFlowError(f"The name {name!r} is taken by an installed package. Choose another.")


def _copy_template(folder: Path, values: dict[str, str]) -> None:
    for source in TEMPLATE.rglob("*.in"):
        parts = source.relative_to(TEMPLATE).with_suffix("").parts
        target = folder.joinpath(
            *({"package": values["package"], "gitignore": ".gitignore"}.get(p, p) for p in parts)
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(Template(source.read_text(encoding="utf-8")).substitute(values), encoding="utf-8")


def _fit_example(folder: Path, package: str) -> None:
    """Fitted here and not kept in the template, so that the files are always in the present formats."""
    from styleflow_core.models.loading import load_parts
    from styleflow_core.training.fitting import fit

    with _importable(folder, package):
        (domain,), _ = declared_by(import_module(package))
        (model,), (generator,) = domain.models.values(), domain.generators
        fit(load_parts(domain, generator=generator, device="cpu"), model, samples=EXAMPLE_SAMPLES)
    shutil.rmtree(model / "dataset")


@contextmanager
def _importable(folder: Path, package: str) -> Iterator[None]:
    path = str(folder.resolve())
    sys.path.insert(0, path)
    try:
        yield
    finally:
        sys.path.remove(path)
        for module in [module for module in sys.modules if module.partition(".")[0] == package]:
            del sys.modules[module]
