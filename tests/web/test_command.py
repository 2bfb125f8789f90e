import queue
import socket
import subprocess
import sys
import webbrowser

from toy_domain import DOMAIN

from styleflow_core.domain.registry import installed
from styleflow_core.web.server import EditorServer


def test_it_prints_its_address_and_opens_it_unless_told_not_to(toy, run, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(EditorServer, "run", lambda server, sockets: sockets[0].close())
    assert run("ui --domain toy --port 0 --no-browser")[0] == 0
    status, output, _ = run("ui --domain toy --port 0")
    assert status == 0
    assert f" {opened.get(timeout=60)} " in output
    assert "http://127.0.0.1:" in output


def test_mistakes_are_one_line(toy, run, monkeypatch):
    def error(line):
        status, _, errors = run(line)
        assert (status, errors.count("\n")) == (1, 1)
        return errors

    monkeypatch.setitem(installed().domains, "second", DOMAIN)
    assert "Add --domain" in error("ui --model bands")
    assert "Unknown model 'nope'" in error("ui --domain toy --model nope")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in error(f"ui --domain toy --port {taken.getsockname()[1]}")
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "pip install '.[ui]'" in error("ui")


def test_importing_it_loads_nothing_heavy():
    code = "import sys, styleflow_core.cli.ui; print(*{'torch', 'fastapi', 'uvicorn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
