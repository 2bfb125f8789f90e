"""What the editor's live previews and edits cost, through HTTP on loopback, one at a time as the page asks for them.

python benchmarks/web.py --domain faces [--model NAME] [--photo FILE] [--cpu-time]
"""

import argparse
import statistics
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx

from styleflow_core.web.server import EditorServer

Clock = Callable[[], float]


def measure(client: httpx.Client, domain: str, photo: Path | None, clock: Clock) -> None:
    base, origin = f"/domains/{domain}", {"kind": "seed", "seed": 1}

    def milliseconds(action: str, **content: Any) -> float:
        start = clock()
        client.post(f"{base}/{action}", json={"origin": origin, **content}).raise_for_status()
        return 1000 * (clock() - start)

    if photo:
        settings = {"name": photo.name, "quality": "fast", "domain": domain}
        opened = client.post("/uploads/open", params=settings, content=photo.read_bytes())
        origin = opened.raise_for_status().json()["origin"]
    values = client.post(f"{base}/describe", json={"origin": origin}).raise_for_status().json()["values"]
    print(f"{'ms for':12} {'a knot':>8} {'between':>8} {'the edit':>9} {'its picture':>12}")
    for attribute in client.get(base).json()["attributes"]:
        if attribute["kind"] in ("categorical", "vector"):  # these are clicked, not dragged
            continue
        name, low, high = attribute["name"], attribute.get("low", 0), attribute.get("high", 360)
        step = min(8 * attribute["tolerance"], (high - low) / 4) * (
            1 if 2 * values[name] < low + high else -1
        )
        knots = [f"{name}={min(max(values[name] + count * step, low), high)}" for count in (1, 2)]
        _warm_up, knot = (milliseconds("preview", dragged={"first": change}) for change in knots)
        between = statistics.mean(
            milliseconds("preview", dragged={"first": knots[0], "second": knots[1], "share": share / 21})
            for share in range(1, 21)
        )
        edit, picture = (milliseconds(action, changes=knots[1:]) for action in ("describe", "image"))
        print(f"{name:12} {knot:8.0f} {between:8.0f} {edit:9.0f} {picture:12.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domain", required=True)
    parser.add_argument("--model")
    parser.add_argument("--photo", type=Path, help="edit this photo, and not a generated picture")
    parser.add_argument("--cpu-time", action="store_true", help="in place of the time on the clock")
    arguments = parser.parse_args()
    server = EditorServer([arguments.domain], {"model": arguments.model} if arguments.model else {}, port=0)
    thread = threading.Thread(target=server.start)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, timeout=None, trust_env=False) as client:
            measure(
                client,
                arguments.domain,
                arguments.photo,
                time.process_time if arguments.cpu_time else time.perf_counter,
            )
    finally:
        server.should_exit = True
        thread.join()


if __name__ == "__main__":
    main()
