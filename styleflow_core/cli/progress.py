"""A bar on standard error while a photo is projected."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def projection_bar() -> Iterator[Callable[[float], None]]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining}"
    with tqdm(desc="projecting", total=1, bar_format=layout, leave=False, delay=0.01, disable=None) as bar:

        def show(share: float) -> None:
            bar.update(share - bar.n)

        yield show
