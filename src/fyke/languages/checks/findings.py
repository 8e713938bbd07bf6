"""The checks of steps, names and patterns that every part of a job needs."""

import contextlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.locations import Fault, FieldPath, shorten, suggest
from fyke.steps import StepError, compile_step
from fyke.templates import unfilled
from fyke.web import weburl

_REGEX_SIGN = re.compile(r"^\^|^\.\*|\\[dw.?]|\[(?:0-9|a-z|A-Z)|^/.+/i$")
# What a word processor or a web page leaves in a copied selector, which then matches nothing.
_PASTED = re.compile("(?<=[=(])[\u201c\u2018\u201e]|[\u200b\u2060\ufeff]")


@contextlib.contextmanager
def blamed_on(at: FieldPath, text: str = "") -> Iterator[None]:
    try:
        yield
    except BadInputError as error:
        raise Fault(at, str(error), text) from None


def check_unique(named: Iterable[Any], at: FieldPath) -> list[str]:
    names: dict[str, None] = {}
    for index, each in enumerate(named):
        if not each.name or each.name in names:
            problem = f"{shorten(each.name)} is given twice" if each.name else "this needs a name"
            raise Fault((*at, index, "name"), problem, each.name)
        names[each.name] = None
    return list(names)


def check_locale(locale: str, at: FieldPath) -> None:
    if locale:
        from babel import Locale, UnknownLocaleError

        try:
            Locale.parse(locale.replace("-", "_"))
        except (UnknownLocaleError, ValueError, OSError):
            raise Fault(at, f"{shorten(locale)} is no locale; write one like de-DE") from None


def check_zone(name: str, at: FieldPath) -> None:
    if name:
        import zoneinfo

        try:
            zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            # CEST is no misspelling of EST.
            zones = (
                zone for zone in zoneinfo.available_timezones() if "/" in zone or zone == "UTC"
            )
            hint = suggest(name, sorted(zones))
            hint = hint if hint.endswith("?") else "; write one like Europe/Berlin"
            raise Fault(at, f"unknown time zone {shorten(name)}{hint}") from None


class Findings:
    """Collects what can be judged only once the whole job has been seen."""

    def __init__(self, job: v1.Job) -> None:
        self.job = job
        self.doubts: list[Fault] = []
        self.carried: set[str] = set()
        self.asked_rules: set[str] = set()
        self._rule_names = dict.fromkeys(rule.name for rule in job.rules if rule.name)
        self._wanted: list[tuple[str, Fault, Collection[str]]] = []
        self._processors: dict[str, tuple[FieldPath, str]] = {}

    def doubt(self, at: FieldPath, message: str) -> None:
        self.doubts.append(Fault(at, message))

    def want_carried(self, name: str, fault: Fault, others: Collection[str] = ()) -> None:
        """The fault stands unless something carries this name. `others` are for the hint."""
        self._wanted.append((name, fault, others))

    def find_processors(self, plugins: list[str]) -> None:
        if plugins or self._processors:
            from fyke.steps import processors

            processors.load_plugins(plugins)
            for name, (at, line) in self._processors.items():
                with blamed_on(at, line):
                    processors.find_processor(name)

    def finish(self) -> list[Fault]:
        for name, fault, others in self._wanted:
            if name not in self.carried:
                fault.message += suggest(name, [*others, *sorted(self.carried), *self.job.params])
                fault.message += fault.afterword
                # Rules on their own may be meant for a job that carries it.
                if self.job.starts:
                    raise fault
                self.doubts.append(fault)
        return self.doubts

    def chain(self, chain: v1.Chain, at: FieldPath, fields: Collection[str] = ()) -> None:
        """`fields` are those that come before it."""
        if not chain.steps:
            raise Fault(at, "this needs a step, as 'css a:[href]'")
        for index, line in enumerate(chain.steps):
            path = (*at, "steps", index)
            self._no_params(line, path)
            try:
                step = compile_step(line)
            except StepError as error:
                raise Fault(path, str(error), line, error.column) from None
            if line.startswith(("css", "xpath")) and (pasted := _PASTED.search(line)):
                name = unicodedata.name(pasted[0]).lower()
                message = f"this selector has a {name}, so it may match nothing; type it again"
                self.doubts.append(Fault(path, message, line, pasted.start()))
            if step.processor:
                self._processors.setdefault(step.processor, (path, line))
            if step.field and not is_among(step.field, fields):
                problem = f"no earlier field is named {shorten(step.field)}"
                raise Fault(path, problem + suggest(step.field, fields), line)
            if step.variable and step.variable not in self.job.params:
                problem = f"no param or carried value is named {shorten(step.variable)}"
                self.want_carried(step.variable, Fault(path, problem, line))

    def _no_params(self, step: str, at: FieldPath) -> None:
        # Not a regex's \p{L}, nor a replacement's ${name}.
        for found in re.finditer(r"(?<!\\[pPN])(?<![$\\])\{([\w-]+)\}", step):
            if found[1] in self.job.params:
                problem = f"a param is not put into a step; read it with `var {found[1]}`"
                raise Fault(at, problem, step, found.start())

    def chains(
        self, chains: Sequence[v1.Chain], at: FieldPath, fields: Collection[str] = ()
    ) -> None:
        for index, chain in enumerate(chains):
            self.chain(chain, (*at, index), fields)

    def named_chains(
        self, chains: Sequence[v1.NamedChain], at: FieldPath, fields: Collection[str] = ()
    ) -> list[str]:
        for index, named in enumerate(chains):
            self.chain(named.chain, (*at, index, "chain"), fields)
        return check_unique(chains, at)

    def ask_for_rule(self, name: str, at: FieldPath) -> None:
        self.asked_rules.add(name)
        if name not in self._rule_names and not self.job.rules_from:
            hint = suggest(name, self._rule_names) or "; give a rule that `name`"
            raise Fault(at, f"no rule is named {shorten(name)}{hint}")

    def patterns(self, patterns: Sequence[str], at: FieldPath) -> None:
        for index, pattern in enumerate(patterns):
            path = (*at, index)
            with blamed_on(path, pattern):
                weburl.compile_patterns([pattern])
            if weburl.is_regex(pattern):
                continue
            self.no_placeholders(pattern, path)
            if problem := _wildcard_problem(pattern):
                raise Fault(path, problem)

    def no_placeholders(self, text: str, at: FieldPath, late: Collection[str] = ()) -> None:
        """Refuse a placeholder in text that has its params already, unless it is filled `late`."""
        if found := unfilled.first_unfilled(text, late):
            hint = suggest(found[1], self.job.params) or "; add it under `params`"
            problem = (
                "takes no format here" if found[1] in self.job.params else f"is not a param{hint}"
            )
            raise Fault(at, f"{found[0]} {problem}", text)


def _wildcard_problem(pattern: str) -> str:
    """Why it would match no URL."""
    if _REGEX_SIGN.search(pattern):
        return "this is read as a wildcard, which has only *; a regex stands between slashes"
    if re.fullmatch(r"https?://[^/*]*", pattern):
        likely = f"{pattern}/*"
    elif re.match(r"https?://|(?:h|ht|htt|https?(?::/?)?)?\*", pattern):
        return ""
    else:
        likely = "*" + pattern + "*" * (not pattern.endswith("*"))
    return f"a wildcard must match the whole URL; did you mean {shorten(likely)}?"


def is_among(path: str, names: Collection[str]) -> bool:
    """A dotted path reaches into the value of its first name."""
    return path in names or path.partition(".")[0] in names
