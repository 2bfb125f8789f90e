"""The one thread that runs the networks. Of two jobs in one lane, the newer wins."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")
Progress = Callable[[float], None]


class Superseded(Exception):
    """Nobody waits for this job any more."""


@dataclass
class _Job:
    share: float = 0


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "styleflow")
        self._newest: dict[Hashable, _Job] = {}

    async def run(self, lane: Hashable, work: Callable[[Progress], Result]) -> Result:
        """A superseded job never starts, or else stops when it next reports its progress."""
        job = self._newest[lane] = _Job()

        def progress(share: float) -> None:
            if self._newest.get(lane) is not job:
                raise Superseded
            job.share = share

        def start() -> Result:
            progress(0)
            return work(progress)

        try:
            return await asyncio.wrap_future(self._thread.submit(start))
        finally:
            if self._newest.get(lane) is job:
                self.cancel(lane)

    def share_done(self, lane: Hashable) -> float:
        return self._newest.get(lane, _Job()).share

    def cancel(self, lane: Hashable) -> None:
        self._newest.pop(lane, None)

    def close(self) -> None:
        self._newest.clear()
        self._thread.shutdown()
