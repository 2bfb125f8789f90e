"""Which checks apply to which parts of a domain."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from styleflow_core.api.model import load
from styleflow_core.domain.declaration import Domain
from styleflow_core.domain.fetching import is_cached
from styleflow_core.domain.manifest import Manifest
from styleflow_core.domain.registry import installed
from styleflow_core.domain.sources import LocalFile
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.testing import attribute_function, declaration, generator, photos
from styleflow_core.testing import model as model_checks
from styleflow_core.testing.check import Check, Skip, require
from styleflow_core.testing.specimen import Specimen


def checks_for(domain: str | Domain, model: str | None = None, labellers: Sequence[str] = ()) -> list[Check]:
    """Every check, not yet run. `model` checks that model alone; `labellers` adds other attribute functions."""
    declared = installed().get(domain) if isinstance(domain, str) else domain
    for name in labellers:
        if name not in declared.attribute_functions:
            raise unknown("labeller", name, declared.attribute_functions)
    if model is not None and model not in declared.models and not Path(model).is_dir():
        raise unknown("model", model, [*declared.models, "a folder from `styleflow fit`"])
    return list(_checks(declared, model, labellers))


def _checks(domain: Domain, model: str | None, labellers: Sequence[str]) -> Iterator[Check]:
    yield from _each("declaration", declaration.CHECKS, domain)
    folders = dict(domain.models) if model is None else {model: domain.models.get(model, Path(model))}
    manifests = {}
    for name, folder in folders.items():
        yield from _each(f"model {name}", [model_checks.files_are_shipped], folder)
        with suppress(StyleFlowError):  # the check above reports it
            manifests[name] = Manifest.of_folder(folder)

    specimens = []
    for name, manifest in manifests.items():
        remote = [source for source in manifest.sources if not isinstance(source, LocalFile)]
        if name != next(iter(folders)) and not all(map(is_cached, remote)):
            yield _skipped(f"model {name}", f"it needs a download; check it with --model {name}")
            continue
        specimens.append(Specimen(partial(load, domain, name, device="cpu")))
        yield from _each(f"model {name}", (*generator.CHECKS, *model_checks.CHECKS), specimens[-1])
    bare = domain.model_copy(update={"models": {}})
    for name in domain.generators if model is None else ():
        if all(manifest.generator != name for manifest in manifests.values()):
            specimens.append(Specimen(partial(load, bare, generator=name, device="cpu")))
            yield from _each(f"generator {name}", generator.CHECKS, specimens[-1])
    if not specimens:
        fault = "There is no model or generator to draw pictures with. Run `styleflow fit`, then use --model."
        yield Check("pictures", partial(require, False, fault))
        return

    main = specimens[0]
    for index, name in enumerate(domain.attribute_functions):
        if index == 0 or name in labellers:
            reading = Specimen(partial(main.load, labellers=[name])) if index else main
            yield from _each(f"labeller {name}", attribute_function.CHECKS, reading)
        else:
            reason = f"it may download files or call a service; check it with --labeller {name}"
            yield _skipped(f"labeller {name}", reason)
    yield from _each("photos", photos.CHECKS, main)


def _each(part: str, functions: Iterable[Callable[[Any], None]], argument: object) -> Iterator[Check]:
    for function in functions:
        yield Check(f"{part}: {function.__name__.replace('_', ' ')}", partial(function, argument))


def _skipped(name: str, reason: str) -> Check:
    def skip() -> None:
        raise Skip(reason)

    return Check(name, skip)
