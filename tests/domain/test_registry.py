import json
import sys

import pytest

from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError

PLUGIN = """
from styleflow_core.plugin import Binary, Domain, hookimpl

@hookimpl
def styleflow_domains():
    domain = Domain(name="NAME", attributes=(Binary(name="lit"),), attribute_functions={"none": dict})
    return [domain]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a plugin as pip would, beside one that declares the working domain `sound`."""
    modules = []

    def install(package, domain, source=PLUGIN, entry=None):
        modules.append(package.replace("-", "_"))
        (tmp_path / f"{modules[-1]}.py").write_text(source.replace("NAME", domain))
        metadata = tmp_path / f"{modules[-1]}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[styleflow]\n{entry or domain} = {modules[-1]}\n")
        monkeypatch.syspath_prepend(tmp_path)
        installed.cache_clear()

    install("sound-plugin", "sound")
    yield install
    installed.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import absent_library", r"No module named 'absent_library'\). Mend or uninstall"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit('no licence')", "no licence"),
        (PLUGIN.replace("@hookimpl", ""), "marked @hookimpl"),
        (PLUGIN.replace("[domain]", "domain"), "returns a list of Domain"),
        (PLUGIN.replace("[domain]", "[domain, domain]"), "share a name"),
        (PLUGIN.replace("styleflow_domains", "styleflow_domain"), "unknown hook 'styleflow_domain'"),
        (PLUGIN.replace('"lit"', '"Lit up"'), r"\(Binary.name: String should match"),
        (PLUGIN.replace("Domain(", "Domain(interface=2, "), "interface 2, and this .* 1. Upgrade StyleFlow"),
        (PLUGIN.replace("Domain(", "Domain(interface=0, "), "Upgrade odd-plugin"),
        (
            PLUGIN.replace("Domain(", "Domain(interface=2, sounds=(), "),
            "Domain.sounds.*another plugin interface",
        ),
        (PLUGIN.replace("import Binary", "import Sound, Binary"), "'Sound'.*another plugin interface"),
    ],
    ids=range(12),
)
def test_a_faulty_plugin_is_named_and_the_others_work(install, source, message):
    install("odd-plugin", "odd", source)
    with pytest.raises(StyleFlowError, match=message) as refusal:
        installed().get("odd")
    assert "odd-plugin" in str(refusal.value) and "\n" not in str(refusal.value)
    assert installed().get("sound").name == "sound"


def test_a_duplicate_name_gives_both_packages_and_serves_neither(install):
    install("first-plugin", "twin")
    install("second-plugin", "twin")
    with pytest.raises(StyleFlowError, match="'first-plugin' and 'second-plugin' both declare"):
        installed().get("twin")
    assert installed().get("sound").name == "sound"


def test_an_unknown_domain_points_to_the_plugin_that_did_not_load(install):
    install("odd-plugin", "odd", "import absent_library", entry="another_name")
    with pytest.raises(StyleFlowError, match=r"Unknown domain 'odd'.*'odd-plugin' failed to load"):
        installed().get("odd")


def test_a_broken_talkative_plugin_leaves_the_listing_readable(install, run):
    install("odd-plugin", "odd", "print('hello')\nimport absent_library")
    status, output, errors = run("domains --json")
    assert status == 0 and "sound" in [domain["name"] for domain in json.loads(output)]
    assert "warning: Plugin 'odd-plugin' failed to load" in errors
