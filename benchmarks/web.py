"""The editor's live previews a second, through HTTP on loopback, one at a time as the page asks for them.

python benchmarks/web.py --domain faces [--model NAME] [--photo FILE] [--previews 30]
"""

import argparse
import statistics
import threading
import time
from pathlib import Path
from typing import Any

import httpx

from styleflow_core.web.server import EditorServer


def milliseconds(client: httpx.Client, path: str, content: dict[str, Any]) -> float:
    start = time.perf_counter()
    client.post(path, json=content).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def measure(client: httpx.Client, domain: str, photo: Path | None, previews: int) -> None:
    base, origin = f"/domains/{domain}", {"kind": "seed", "seed": 1}
    if photo:
        settings = {"name": photo.name, "quality": "fast"}
        opened = client.post(f"/uploads/{domain}/open", params=settings, content=photo.read_bytes())
        origin = opened.raise_for_status().json()["origin"]
    values = client.post(f"{base}/describe", json={"origin": origin}).raise_for_status().json()["values"]
    print(f"{'attribute':12} {'previews/s':>10} {'slowest ms':>10} {'edit ms':>8} {'picture ms':>10}")
    for attribute in client.get(base).json()["attributes"]:
        if attribute["kind"] in ("categorical", "vector"):  # these are clicked, not dragged
            continue
        name, low, high = attribute["name"], attribute.get("low", 0), attribute.get("high", 360)
        places = [low + (high - low) * (index + 0.5) / previews for index in range(previews)]
        # A value within the tolerance needs no edit, and would flatter the rate.
        changes = [f"{name}={at}" for at in places if abs(at - values[name]) > attribute["tolerance"]]
        _warm_up, *drags = (
            milliseconds(client, f"{base}/preview", {"origin": origin, "dragged": change})
            for change in [changes[0], *changes]
        )
        released = {"origin": origin, "changes": [changes[len(changes) * 2 // 3]]}
        edit, picture = (milliseconds(client, f"{base}/{step}", released) for step in ("describe", "image"))
        print(
            f"{name:12} {1000 / statistics.mean(drags):10.1f} {max(drags):10.0f} {edit:8.0f} {picture:10.0f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domain", required=True)
    parser.add_argument("--model")
    parser.add_argument("--photo", type=Path, help="edit this photo, and not a generated picture")
    parser.add_argument("--previews", type=int, default=30, help="for each attribute")
    arguments = parser.parse_args()
    server = EditorServer([arguments.domain], {"model": arguments.model} if arguments.model else {}, port=0)
    thread = threading.Thread(target=server.start)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, timeout=None, trust_env=False) as client:
            measure(client, arguments.domain, arguments.photo, arguments.previews)
    finally:
        server.should_exit = True
        thread.join()


if __name__ == "__main__":
    main()
