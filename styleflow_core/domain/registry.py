"""Find the installed domains. One broken plugin does not stop the others."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points

import pluggy
from pydantic import ValidationError

from styleflow_core.domain import hooks
from styleflow_core.domain.declaration import INTERFACE_VERSION, Domain
from styleflow_core.errors import StyleFlowError, unknown

_OTHER_INTERFACE = (
    f"If it is written for another plugin interface than {INTERFACE_VERSION}, upgrade the older of the plugin "
    "and StyleFlow. Otherwise mend or uninstall it."
)


@dataclass
class Registry:
    domains: dict[str, Domain] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """By the name of the plugin or domain that cannot be used."""
    origins: dict[str, EntryPoint] = field(default_factory=dict)
    """The plugin that declared each domain."""

    def add(self, entry: EntryPoint) -> None:
        try:
            with redirect_stdout(sys.stderr):  # what a plugin prints would spoil a command's JSON
                declared = declared_by(entry.load())
        except (Exception, SystemExit) as error:
            self._refuse(entry.name, f"Plugin {_package(entry)!r} failed to load {_cause_and_remedy(error)}")
        else:
            for domain in declared:
                self._admit(entry, domain)

    def get(self, name: str) -> Domain:
        name = name.strip().lower()
        if name in self.domains:
            return self.domains[name]
        if name in self.problems:
            raise StyleFlowError(self.problems[name])
        # A plugin that failed to load could not say what its domains are called.
        raise StyleFlowError(" ".join([str(unknown("domain", name, self.domains)), *self.problems.values()]))

    def _admit(self, entry: EntryPoint, domain: Domain) -> None:
        if domain.interface != INTERFACE_VERSION:
            older = "StyleFlow" if domain.interface > INTERFACE_VERSION else _package(entry)
            self._refuse(
                domain.name,
                f"Domain {domain.name!r} of {_package(entry)!r} is written for plugin interface "
                f"{domain.interface}, and this StyleFlow has {INTERFACE_VERSION}. Upgrade {older}.",
            )
        elif domain.name in self.origins:
            self.domains.pop(domain.name, None)  # to pick one would depend on the order of installation
            self._refuse(
                domain.name,
                f"Plugins {_package(self.origins[domain.name])!r} and {_package(entry)!r} both declare the "
                f"domain {domain.name!r}. Uninstall one of them, or rename its domain.",
            )
        else:
            self.domains[domain.name], self.origins[domain.name] = domain, entry

    def _refuse(self, name: str, problem: str) -> None:
        self.problems[name] = f"{self.problems.get(name, '')} {problem}".lstrip()


def declared_by(plugin: object) -> list[Domain]:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    declared = next(iter(manager.hook.styleflow_domains()), None)
    if not (declared and isinstance(declared, list | tuple) and all(isinstance(d, Domain) for d in declared)):
        raise TypeError(
            "it needs a function styleflow_domains, marked @hookimpl, that returns a list of Domain"
        )
    if len({domain.name for domain in declared}) < len(declared):
        raise ValueError("two of its domains share a name")
    return list(declared)


def _package(entry: EntryPoint) -> str:
    """The name that pip knows the plugin by."""
    return entry.dist.name if entry.dist else entry.name


def _cause_and_remedy(error: BaseException) -> str:
    """A plugin for another interface usually trips over a name or a field before it can state its version."""
    cause = f"{type(error).__name__}: {error}"
    unknown_name = isinstance(error, ImportError) and (error.name or "").startswith("styleflow_core")
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, (error.title, *fault['loc'])))}: {fault['msg']}"
        unknown_name = fault["type"] == "extra_forbidden"
    return f"({' '.join(cause.split())}). {_OTHER_INTERFACE if unknown_name else 'Mend or uninstall it.'}"


@cache
def installed() -> Registry:
    registry = Registry()
    for entry in sorted(entry_points(group=hooks.PROJECT), key=lambda entry: (entry.name, entry.value)):
        registry.add(entry)
    return registry
