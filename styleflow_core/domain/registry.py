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
from styleflow_core.domain.extension import Extension
from styleflow_core.errors import StyleFlowError, unknown, warn

_OTHER_INTERFACE = (
    f"If it is written for another plugin interface than {INTERFACE_VERSION}, upgrade the older of the plugin "
    "and StyleFlow. Otherwise mend or uninstall it."
)


@dataclass
class Registry:
    domains: dict[str, Domain] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """By the name of the plugin or domain that cannot be used, or of the domain whose extension cannot."""
    origins: dict[str, EntryPoint] = field(default_factory=dict)
    """The plugin that declared each domain."""
    extensions: dict[str, list[tuple[EntryPoint, Extension]]] = field(default_factory=dict)
    """By the domain that they name."""

    def add(self, entry: EntryPoint) -> None:
        try:
            with redirect_stdout(sys.stderr):  # what a plugin prints would spoil a command's JSON
                domains, extensions = declared_by(entry.load())
        except (Exception, SystemExit) as error:
            self._refuse(entry.name, f"Plugin {_package(entry)!r} failed to load {_cause_and_remedy(error)}")
        else:
            for domain in domains:
                self._admit(entry, domain)
            for extension in extensions:
                self.extensions.setdefault(extension.domain, []).append((entry, extension))

    def extend(self, name: str) -> None:
        """Once every plugin is added. Extensions that clash are all left out, and the domain keeps working."""
        sound = [pair for pair in self.extensions[name] if self._can_extend(*pair)]
        unextended = dict(self.domains)
        for index, (entry, extension) in enumerate(sound):
            others: list[tuple[EntryPoint, Domain | Extension]] = [(self.origins[name], unextended[name])]
            others += sound[:index] + sound[index + 1 :]
            clashes = [(rival, taken) for rival, other in others for taken in extension.clashes_with(other)]
            for rival, taken in clashes[:1]:
                self._refuse(
                    name,
                    f"The extension of {name} in {_package(entry)!r} is left out: {_package(rival)!r} has the "
                    f"{taken} too. Uninstall one of them, or rename it.",
                )
            if not clashes:
                self.domains[name] = extension.applied_to(self.domains[name])

    def get(self, name: str) -> Domain:
        name = name.strip().lower()
        if name in self.domains:
            if name in self.problems:
                warn(self.problems[name])
            return self.domains[name]
        if name in self.problems:
            raise StyleFlowError(self.problems[name])
        # A plugin that failed to load could not say what its domains are called.
        raise StyleFlowError(" ".join([str(unknown("domain", name, self.domains)), *self.problems.values()]))

    def _admit(self, entry: EntryPoint, domain: Domain) -> None:
        if fault := _interface_fault(entry, domain):
            self._refuse(domain.name, f"Domain {domain.name!r} of {_package(entry)!r} {fault}")
        elif domain.name in self.origins:
            self.domains.pop(domain.name, None)  # to pick one would depend on the order of installation
            self._refuse(
                domain.name,
                f"Plugins {_package(self.origins[domain.name])!r} and {_package(entry)!r} both declare the "
                f"domain {domain.name!r}. Uninstall one of them, or rename its domain.",
            )
        else:
            self.domains[domain.name], self.origins[domain.name] = domain, entry

    def _can_extend(self, entry: EntryPoint, extension: Extension) -> bool:
        name = extension.domain
        if name not in self.domains:
            fault = "needs that domain. Install its plugin, or uninstall this one."
        elif not (fault := _interface_fault(entry, extension)):
            try:
                extension.check(self.domains[name])
                return True
            except StyleFlowError as error:
                fault = f"is left out: {error}"
        self._refuse(name, f"The extension of {name} in {_package(entry)!r} {fault}")
        return False

    def _refuse(self, name: str, problem: str) -> None:
        self.problems[name] = f"{self.problems.get(name, '')} {problem}".lstrip()


def declared_by(plugin: object) -> tuple[list[Domain], list[Extension]]:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    domains: list[Domain] = next(iter(manager.hook.styleflow_domains()), [])
    extensions: list[Extension] = next(iter(manager.hook.styleflow_extensions()), [])
    if not (_is_list_of(Domain, domains) and _is_list_of(Extension, extensions) and (domains or extensions)):
        raise TypeError(
            "it needs a function styleflow_domains, marked @hookimpl, that returns a list of Domain, "
            "or styleflow_extensions, for a list of Extension"
        )
    if len({domain.name for domain in domains}) < len(domains):
        raise ValueError("two of its domains share a name")
    return list(domains), list(extensions)


def _is_list_of(kind: type, given: object) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(each, kind) for each in given)


def _interface_fault(entry: EntryPoint, declared: Domain | Extension) -> str:
    if declared.interface == INTERFACE_VERSION:
        return ""
    older = "StyleFlow" if declared.interface > INTERFACE_VERSION else _package(entry)
    return (
        f"is written for plugin interface {declared.interface}, and this StyleFlow has {INTERFACE_VERSION}. "
        f"Upgrade {older}."
    )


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
    for name in registry.extensions:
        registry.extend(name)
    return registry
