import asyncio
import threading
from contextlib import closing

from styleflow_core.web.worker import Superseded, Worker


def test_the_newest_job_of_each_lane_wins_and_all_run_on_one_thread():
    started, release, finished = threading.Event(), threading.Event(), []

    def job(name):
        def work(progress):
            progress(0.25)
            started.set()
            release.wait()
            progress(0.5)
            finished.append((name, threading.get_ident()))

        return work

    async def race(worker):
        running = asyncio.create_task(worker.run("a", job("running")))
        await asyncio.to_thread(started.wait)
        share = worker.share_done("a")
        later = [("a", "waiting"), ("b", "other tab"), ("a", "newest"), ("c", "cancelled")]
        tasks = [asyncio.create_task(worker.run(lane, job(name))) for lane, name in later]
        await asyncio.sleep(0)
        worker.cancel("c")
        release.set()
        return share, await asyncio.gather(running, *tasks, return_exceptions=True)

    with closing(Worker()) as worker:
        share, results = asyncio.run(race(worker))
    assert share == 0.25
    assert [isinstance(result, Superseded) for result in results] == [True, True, False, False, True]
    names, threads = zip(*finished, strict=True)
    assert names == ("other tab", "newest")
    assert len({*threads, threading.get_ident()}) == 2
