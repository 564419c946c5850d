"""The entry point: it registers the commands, and turns errors into one line and a status."""

import errno
import gc
import os
import sys
import warnings
from typing import Annotated, Any

from typer import Exit, Option, Typer

from pathstack import __version__
from pathstack.cli.assess import run_assess
from pathstack.cli.blend import run_blend
from pathstack.cli.console import print_message
from pathstack.cli.export import run_export
from pathstack.cli.fit import run_fit
from pathstack.cli.options import flatten_option_groups
from pathstack.cli.predict import run_predict
from pathstack.cli.show import run_show

_ERROR_STATUS, _INTERRUPT_STATUS = 2, 130

app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (run_fit, run_predict, run_assess, run_blend, run_show, run_export):
    app.command(_command.__name__.removeprefix("run_"))(flatten_option_groups(_command))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"pathstack {__version__}")
        raise Exit


@app.callback()
def declare_global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Stacked regression: where you would pick one model from a path, stack the path.

    \b
      pathstack fit houses.csv --target price -o houses.pathstack
      pathstack predict houses.pathstack new.csv --interval 0.9
    """


def _print_warning(message: Warning | str, *args: Any, **kwargs: Any) -> None:
    print_message(f"Warning: {message}")


def _is_closed_pipe(error: OSError) -> bool:
    """Return whether the reader of standard output has exited, as `head` does."""
    is_windows_pipe = sys.platform == "win32" and error.errno == errno.EINVAL
    return isinstance(error, BrokenPipeError) or (is_windows_pipe and error.filename is None)


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _print_warning
            warnings.simplefilter("default", UserWarning)
            status = app(arguments or ["--help"], prog_name="pathstack", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except KeyboardInterrupt:
        return _INTERRUPT_STATUS
    except OSError as error:
        if _is_closed_pipe(error):  # the flush at exit must not fail again
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "Out of memory. Use fewer rows, or --model linear, which streams."
    except (ImportError, ValueError) as error:
        message = str(error)
    except Exception as error:
        if not hasattr(error, "format_message"):  # typer's usage errors have no public base class
            raise
        message = f"{error.format_message()} See --help."
    print_message(f"Error: {message}")
    return _ERROR_STATUS


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(100_000)  # collections during imports and at exit are a fifth of a short run
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
