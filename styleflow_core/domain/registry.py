"""Find the installed domains. One broken plugin does not stop the others."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points

import pluggy

from styleflow_core.domain import hooks
from styleflow_core.domain.declaration import INTERFACE_VERSION, Domain
from styleflow_core.errors import StyleFlowError, unknown


@dataclass
class Registry:
    domains: dict[str, Domain] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """By the name of the plugin or domain that cannot be used."""
    _owners: dict[str, str] = field(default_factory=dict)

    def add(self, plugin_name: str, plugin: object) -> None:
        manager = pluggy.PluginManager(hooks.PROJECT)
        manager.add_hookspecs(hooks)
        manager.register(plugin, plugin_name)
        manager.check_pending()
        declared = [domain for result in manager.hook.styleflow_domains() for domain in result]
        if not declared:
            raise ValueError("it declares no domain in a styleflow_domains hook")
        for domain in declared:
            self._admit(plugin_name, domain)

    def get(self, name: str) -> Domain:
        if name in self.domains:
            return self.domains[name]
        if name in self.problems:
            raise StyleFlowError(self.problems[name])
        raise unknown("domain", name, self.domains)

    def _admit(self, plugin_name: str, domain: Domain) -> None:
        if domain.interface != INTERFACE_VERSION:
            self.problems[domain.name] = (
                f"Domain {domain.name!r} is written for plugin interface {domain.interface}, and this StyleFlow "
                f"has {INTERFACE_VERSION}. Upgrade the older of the two."
            )
        elif domain.name in self._owners:
            self.domains.pop(domain.name, None)  # to pick one would depend on the order of installation
            self.problems[domain.name] = (
                f"Plugins {self._owners[domain.name]!r} and {plugin_name!r} both declare the domain "
                f"{domain.name!r}. Uninstall one of them."
            )
        else:
            self.domains[domain.name], self._owners[domain.name] = domain, plugin_name


@cache
def installed() -> Registry:
    registry = Registry()
    for entry in sorted(entry_points(group=hooks.PROJECT), key=lambda entry: entry.name):
        try:
            registry.add(entry.name, entry.load())
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            registry.problems[entry.name] = (
                f"Plugin {entry.name!r} failed to load ({cause}). Mend or uninstall it."
            )
    return registry
