"""One way to run tasks on threads, on any `concurrent.futures` executor, or on a Dask cluster."""

import contextlib
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

from syssim.errors import InputError, SyssimError
from syssim.survey.threads import count_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


def _call(holder: list[Callable[[Item], Result]], item: Item) -> Result:
    return holder[0](item)


def _hold(function: Callable[[Item], Result]) -> list[Callable[[Item], Result]]:
    return [function]


class Workers:
    """A context in which to map functions over items. It closes only what it opened.

    Parameters
    ----------
    executor
        A `concurrent.futures.Executor`, a Dask client, or a Dask scheduler's address.
    threads
        Without an executor, the number of local threads; by default all cores.
    """

    def __init__(self, executor: Any = None, threads: int | None = None) -> None:
        self.threads = count_threads(threads)
        self._exits = contextlib.ExitStack()
        self._shared: tuple[object, Any] | None = None
        if executor is None:
            executor = ThreadPoolExecutor(self.threads)
            self._exits.callback(executor.shutdown, cancel_futures=True)
        elif isinstance(executor, str):
            executor = self._exits.enter_context(_connect(executor))
        elif not hasattr(executor, "submit"):
            raise InputError(f"executor is {executor!r}; give an Executor, a Dask client or a scheduler's address.")
        self._executor = executor

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def _submit(self, function: Callable[[Item], Any], items: Iterable[Item]) -> list[Any]:
        if hasattr(self._executor, "scheduler_info"):
            # Send the function and its data once. Unlike a scattered value, a task's result is
            # remade if its worker dies.
            if self._shared is None or self._shared[0] is not function:
                self._shared = function, self._executor.submit(_hold, function, pure=False)
            return [self._executor.submit(_call, self._shared[1], item, pure=False) for item in items]
        return [self._executor.submit(function, item) for item in items]

    def finished(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[int, Result]]:
        """Like `map`, but yield each item's position and result as soon as it is ready."""
        futures, ready = self._submit(function, items), queue.SimpleQueue[int]()
        try:
            for position, future in enumerate(futures):
                future.add_done_callback(lambda _, position=position: ready.put(position))
            for _ in futures:
                yield (position := ready.get()), futures[position].result()
        finally:
            for future in futures:
                future.cancel()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Start every task, and yield the results in order. Leaving early cancels the rest."""
        futures = self._submit(function, items)[::-1]
        try:
            while futures:
                yield futures.pop().result()
        finally:
            for future in futures:
                future.cancel()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise SyssimError(
            'A scheduler needs the cluster extra: run pip install ".[cluster]" in the project.'
        ) from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}); give one like tcp://host:8786."
        ) from error
