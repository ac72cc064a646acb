"""Loading a network on first use."""

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

# One lock for all models: importing or tracing two of them at once is not safe.
LOADING = threading.RLock()


class loaded_once[T]:
    """Like functools.cached_property, but threads wait for a single load.

    The value is kept outside the instance, so an extractor stays small enough to send to a cluster.
    """

    def __init__(self, load: Callable[[Any], T]) -> None:
        self._load = load
        self._values: WeakKeyDictionary[object, T] = WeakKeyDictionary()

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        if instance not in self._values:
            with LOADING:
                if instance not in self._values:
                    self._values[instance] = self._load(instance)
        return self._values[instance]

    def __set__(self, instance: object, value: T) -> None:
        self._values[instance] = value
