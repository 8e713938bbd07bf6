"""Python functions for the proc step. The operator installs them; a job only names them."""

import functools
import runpy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from fyke.errors import BadInputError, command_hint
from fyke.steps.syntax import Arguments, Step, StepFailure

if TYPE_CHECKING:
    from fyke.steps.page import ParsedPage

ENTRY_POINTS = "fyke.processors"

Processor = Callable[[Any], Any]
AnyProcessor = TypeVar("AnyProcessor", bound=Processor)

_registered: dict[str, Processor] = {}


@overload
def processor(target: str) -> Callable[[AnyProcessor], AnyProcessor]: ...
@overload
def processor(target: AnyProcessor) -> AnyProcessor: ...
def processor(target: Any) -> Any:
    """Offer a function to `proc`, as @processor or as @processor("another-name").

    It gets one text or JSON value, and returns a value, a list of values, or None.
    """

    def register(function: AnyProcessor) -> AnyProcessor:
        _registered[target if isinstance(target, str) else function.__name__] = function
        return function

    return register if isinstance(target, str) else register(target)


def load_plugins(paths: Iterable[str]) -> None:
    """Run the operator's files. Each public function that one defines is a processor."""
    for path in paths:
        if not Path(path).is_file():
            raise BadInputError(f"the plugin {path} is not a file")
        try:
            names = runpy.run_path(path, run_name="fyke_plugin")
        except (Exception, SystemExit) as error:
            raise BadInputError(f"the plugin {path} failed: {_described(error)}") from None
        for name, value in names.items():
            if name[0] != "_" and getattr(value, "__module__", "") == "fyke_plugin":
                _registered[name] = value


@functools.cache
def _installed() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def find_processor(name: str) -> Processor:
    if name not in _registered:
        if name not in _installed():
            known = ", ".join(sorted({*_registered, *_installed()})) or "none"
            hint = command_hint("--plugin FILE.py")
            raise BadInputError(
                f"there is no processor {name!r} (known: {known}); write `def {name}(value): ...`"
                f" in a plugin file{hint}, or install a package that has it under the entry"
                f" point {ENTRY_POINTS}"
            )
        try:
            _registered[name] = _installed()[name].load()
        except Exception as error:
            raise BadInputError(f"the processor {name!r} failed: {_described(error)}") from None
    return _registered[name]


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".encode(errors="replace").decode()


def proc(arguments: Arguments) -> Step:
    from fyke.steps.values import checked_json, plain_of, spread, without_blanks

    name = arguments.word("a processor's name")

    def run(values: list[Any], _: "ParsedPage") -> list[Any]:
        try:
            function = find_processor(name)
            # A copy, so that a processor cannot change the page for other fields.
            results = [function(checked_json(plain_of(value))) for value in values]
        except BadInputError as error:
            raise StepFailure(str(error)) from None
        except (Exception, SystemExit) as error:
            raise StepFailure(_described(error)) from None
        return without_blanks(spread(checked_json(results)))

    return Step(run, processor=name)
