"""Group commit: the threads that wait to write are served by one of them, all at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any


class Together:
    """The longer a write takes, the more changes share the next, so a queue cannot build up."""

    def __init__(self, write: Callable[[Sequence[Any]], Sequence[Any]]) -> None:
        """`write` takes changes, and gives a result for each."""
        self._write = write
        self._waiting: dict[Future[Any], Any] = {}
        self._busy = False
        self._turn = threading.Condition()

    def do(self, change: Any) -> Any:
        mine: Future[Any] = Future()
        with self._turn:
            self._waiting[mine] = change
            self._turn.wait_for(lambda: not self._busy or mine.done())
            if mine.done():
                return mine.result()
            self._busy, taken, self._waiting = True, self._waiting, {}
        try:
            for each, result in zip(taken, self._write(list(taken.values())), strict=True):
                each.set_result(result)
        except Exception as error:
            for each in taken:
                each.set_exception(error)
        finally:
            with self._turn:
                self._busy = False
                self._turn.notify_all()
        return mine.result()
