"""A progress bar on standard error that appears after a delay, so that short fits print nothing."""

import sys
import threading
from typing import Any, Self

lazy from rich import console, progress


class Progress:
    """`show` is True, False, or "auto" for terminals and notebooks. `delay` is in seconds."""

    def __init__(self, show: bool | str = "auto", delay: float = 1.0) -> None:
        if show == "auto":
            show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._timer = threading.Timer(delay, self._start_bar) if show else None
        self._state: dict[str, Any] = {"description": "Preparing", "total": None, "completed": 0}
        self._bar: Any = None

    def __enter__(self) -> Self:
        if self._timer:
            self._timer.daemon = True
            self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._bar:
            self._bar.stop()

    def update(self, label: str, completed: int, total: int | None) -> None:
        self._state = {"description": label, "total": total, "completed": completed}
        if self._bar:
            self._bar.update(0, **self._state)

    def _start_bar(self) -> None:
        stderr = console.Console(stderr=True)
        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=stderr,
            transient=stderr.is_terminal or stderr.is_jupyter,
            redirect_stdout=False,
        )
        bar.add_task(**self._state)
        bar.start()
        self._bar = bar
