"""Steps in a row, and the account of what each one gave."""

from collections.abc import Callable, Iterable
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.catalog import compile_step
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Run, StepError, StepFailure
from fyke.steps.values import is_blank, spread, text_of, without_blanks

SAMPLES = 3
SAMPLE_LENGTH = 120

_Filter = Callable[[list[Any]], list[Any]]


class Nothing(list[Any]):
    """An empty result, which names the step that emptied it and why."""

    def __init__(self, step: str, detail: str = "", error: bool = False) -> None:
        self.step = step
        self.detail = detail
        self.error = error
        # The JSON strings that were found, if all were empty and the chain keeps those.
        self.empty_texts: list[str] = []


class Chain:
    """Compiled steps that run in order, each on the values of the one before.

    It gives a list of values, or a Nothing. With no steps it gives the value that it starts from.
    """

    def __init__(
        self,
        lines: Iterable[str],
        *,
        keep_blanks: bool = False,
        keep_empty_text: bool = False,
        keep_controls: bool = False,
    ) -> None:
        """`keep_blanks` keeps JSON's nulls and "" throughout; `keep_empty_text`, "" at the end.

        `keep_controls` gives a link such as <a href="#"> in place of its address.
        """
        self.steps = []
        for line in lines:
            try:
                self.steps.append(compile_step(line))
            except StepError as error:
                raise BadInputError(f"{line[:200]!r}, column {error.column + 1}: {error}") from None
        self.last_line = self.steps[-1].line if self.steps else ""
        self._spreads = not self.steps or self.steps[-1].spreads
        self._for_all: list[tuple[str, Run, _Filter | None]] = [
            (step.line, step.run, without_blanks if step.gives_blanks and not keep_blanks else None)
            for step in self.steps
        ]
        if keep_controls and self.steps and (run := self.steps[-1].run_for_controls):
            self._for_all[-1] = (self.last_line, run, None)
        self._for_first = list(self._for_all)
        self._filter: _Filter = without_blanks
        if keep_empty_text and self.steps and self._for_all[-1][2]:
            self._filter = self._with_empty_text
            self._for_all[-1] = self._for_first[-1] = (*self._for_all[-1][:2], self._filter)
        if self.steps and (quick := self.steps[-1].run_for_first):
            self._for_first[-1] = (self.last_line, quick, None)
        # Empty unless every step has its short cut.
        peeks = [step.peek for step in self.steps if step.peek]
        self.peeks = peeks if len(peeks) == len(self.steps) else []

    def run(
        self,
        scope: Any,
        page: ParsedPage,
        first: bool = False,
        trace: list[v1.TraceStep] | None = None,
    ) -> list[Any]:
        """Run the steps from `scope`. With `first`, values after the first may be left out."""
        values = [scope]
        for line, run, keep in self._for_first if first and trace is None else self._for_all:
            page.step, page.note = line, ""
            try:
                values = run(values, page)
            except (StepFailure, RecursionError, MemoryError, orjson.JSONEncodeError) as error:
                values = Nothing(line, str(error) or "out of memory", error=True)
            else:
                values = keep(values) if keep else values
                if not values and type(values) is not Nothing:
                    values = Nothing(line, page.note)
            if trace is not None:
                trace.append(_traced(line, values))
            if not values:
                break
        return values

    def items(
        self, scope: Any, page: ParsedPage, trace: list[v1.TraceStep] | None = None
    ) -> list[Any]:
        """All values, where an array stands for its elements."""
        values = self.run(scope, page, False, trace)
        if self._spreads and list in map(type, values):
            values = self._filter(spread(values))
            if not values and type(values) is not Nothing:
                return Nothing(self.last_line, "the array is empty")
        return values

    def _with_empty_text(self, values: list[Any]) -> list[Any]:
        """The values without nulls. If only empty text is left, the chain has found nothing."""
        values = [value for value in values if value is not None]
        if not values or not all(map(is_blank, values)):
            return values
        nothing = Nothing(self.last_line, "it is empty text")
        nothing.empty_texts = values
        return nothing


def _traced(line: str, values: list[Any]) -> v1.TraceStep:
    samples = (sample_of(value) for value in values[:SAMPLES])
    error = values.detail if isinstance(values, Nothing) else ""
    return v1.TraceStep(step=line, count=len(values), samples=samples, error=error)


def sample_of(value: Any) -> str:
    try:
        text = text_of(value)
    except orjson.JSONEncodeError:
        text = "(nested too deeply to show)"
    return text if len(text) <= SAMPLE_LENGTH else text[: SAMPLE_LENGTH - 1] + "…"
