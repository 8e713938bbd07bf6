"""The table of steps. A step's module is imported only when a job uses it."""

import functools
import importlib
import re

from fyke.steps.syntax import Arguments, Step, StepError

MAX_STEP_LENGTH = 10_000

_COMPILERS = {
    "css": "css:css",
    "clear": "css:clear",
    "xpath": "xpath:xpath",
    "jpath": "jsonpath:jpath",
    "reg": "patterns:first_match",
    "regS": "patterns:split",
    "regR": "patterns:replace",
    "ex": "patterns:exclude",
    "text": "patterns:between",
    "exp": "patterns:wildcard",
    "match": "patterns:first_group",
    "expand": "patterns:expand",
    "calc": "arithmetic:calc",
    "proc": "processors:proc",
    "next_page": "pagination:next_page",
    "root": "simple:root",
    "url": "simple:url",
    "header": "simple:header",
    "captured": "captured:captured",
    "var": "simple:variable",
    "field": "simple:field",
    "const": "simple:constant",
    "abs": "simple:absolute",
    "join": "simple:join",
    "slice": "simple:substring",
    "tidy": "simple:tidy",
    "markdown": "documents:markdown",
    "article": "article:article",
    "table": "documents:table",
    "pairs": "documents:pairs",
    "jsonld": "items:jsonld",
    "microdata": "items:microdata",
    "pdf": "pdf:pdf",
    "csv": "csv_rows:csv",
    "js": "scripts:javascript",
}
STEP_NAMES = tuple(_COMPILERS)
_INVERTIBLE = (
    "css",
    "clear",
    "xpath",
    "jpath",
    "reg",
    "regS",
    "ex",
    "text",
    "exp",
    "match",
    "slice",
)
_NAME = re.compile(r"\s*(\S*)\s*")


@functools.lru_cache(maxsize=4096)
def compile_step(line: str) -> Step:
    if len(line) > MAX_STEP_LENGTH:
        raise StepError(f"a step may be at most {MAX_STEP_LENGTH:,} characters long", 0)
    if unwritable := re.search("[\0\ud800-\udfff]", line):
        raise StepError(f"a step cannot hold the character {unwritable[0]!a}", unwritable.start())
    found = _NAME.match(line)
    assert found
    name = found[1]
    if name not in _COMPILERS:
        raise StepError(_unknown(name, line.strip()), found.start(1))
    end = len(line.rstrip())
    inverse = name != "const" and line[:end].endswith((" -r", "\t-r"))
    if inverse and name not in _INVERTIBLE:
        raise StepError(f"{name} has no inverse, so it takes no -r", end - 2)
    arguments = Arguments(name, line[: end - 2 if inverse else end].rstrip(), found.end(), inverse)
    module, _, function = _COMPILERS[name].partition(":")
    try:
        step: Step = getattr(importlib.import_module(f"fyke.steps.{module}"), function)(arguments)
    except RecursionError:
        raise StepError(f"this {name} step is nested too deeply", found.end()) from None
    arguments.finish()
    step.line = line.strip()
    return step


def _unknown(name: str, line: str) -> str:
    import difflib

    if not name:
        return "a step cannot be empty"
    by_lower_case = {each.lower(): each for each in STEP_NAMES}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, 1, 0.65):
        return f"there is no step {name!r}; did you mean {by_lower_case[close[0]]}?"
    likely = "xpath" if line.startswith(("/", "./")) else "jpath" if line[0] == "$" else "css"
    return f"there is no step {name!r}; a step starts with its kind, as in: {likely} {line[:60]}"
