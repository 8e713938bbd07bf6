"""HtmlExtractor's templates: a JSON array of URL patterns, each with its page layouts."""

import re

from fyke import v1
from fyke.languages import jsoup
from fyke.languages.jobfile.document import YamlNode
from fyke.languages.locations import LoweredFile, shorten
from fyke.languages.spelling import slashed, unused

_CALL = re.compile(r"\s*(deleteChild|removeText|substring)\s*\((.*)\)\s*", re.DOTALL)
_QUOTES = "\"'“”‘’"
_FUNCTIONS = "deleteChild(css), removeText(text) or substring(begin,end)"
MAX_FUNCTIONS = 100


def _member(node: YamlNode, *names: str) -> YamlNode | None:
    if not isinstance(node.value, dict):
        raise node.place.error(f"expected an object with {names[0]!r}")
    given = (node.value[name] for name in names if name in node.value)
    return next((each for each in given if not each.is_null and each.value not in ("", [])), None)


def _needed(node: YamlNode, *names: str) -> YamlNode:
    if member := _member(node, *names):
        return member
    raise node.place.error(f"{names[0]!r} is missing or empty in this object")


def _text(node: YamlNode | None) -> str:
    if node and not isinstance(node.value, str):
        raise node.place.error("expected a string")
    return str(node.value).strip() if node else ""


def _items(node: YamlNode | None) -> list[YamlNode]:
    if node and not isinstance(node.value, list):
        raise node.place.error("expected an array")
    return (
        [item for item in node.value if isinstance(item, YamlNode) and not item.is_null]
        if node
        else []
    )


def _unquoted(text: str) -> str:
    bare = text.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] in _QUOTES and bare[-1] in _QUOTES else text


def lower(root: YamlNode) -> LoweredFile:
    lowered = LoweredFile(root.place.file)
    names: set[str] = set()
    for entry in _items(root):
        pattern = _needed(entry, "urlPattern")
        match = f"/{_text(pattern)}/"
        lowered.places.setdefault(match, pattern.place)
        first = len(lowered.job.rules)
        for template in _items(_member(entry, "htmlTemplates", "pageTemplates")):
            name = _text(_member(template, "templateName"))
            names.add(name := name and unused(name, names))
            lowered.places["rules", len(lowered.job.rules)] = template.place
            lowered.job.rules.add(
                name=name,
                match=[match],
                best_fit=True,
                table=_text(_member(template, "tableName")),
                fields=_fields(template, lowered),
            )
        layouts = lowered.job.rules[first:]
        if len({rule.table for rule in layouts}) > 1:
            for rule in layouts:
                rule.layout_of = _text(pattern)
    if not lowered.job.rules:
        raise root.place.error("there is no template; each urlPattern needs its htmlTemplates")
    return lowered


def _fields(template: YamlNode, lowered: LoweredFile) -> list[v1.Field]:
    fields: list[v1.Field] = []
    for path in _items(_needed(template, "cssPaths")):
        chains = _PathChains(path, lowered)
        # A later result replaces an earlier one of the same name.
        results: dict[str, v1.Field] = {}
        functions = _items(_member(path, "extractFunctions"))
        if len(functions) > MAX_FUNCTIONS:
            raise path.place.error(f"a path may have at most {MAX_FUNCTIONS} functions")
        for owner in functions or [path]:
            if functions:
                chains.apply(_needed(owner, "extractExpression"))
            name = _member(owner, "fieldName") or _needed(path, "fieldName")
            lowered.places[_text(name)] = name.place
            results[_text(name)] = v1.Field(
                name=_text(name),
                first_of=[v1.Chain(steps=chains.steps())],
                many=True,
                unwrap_single=True,
                required=True,
                description=_text(_member(owner, "fieldDescription")),
            )
        fields += results.values()
    for meta in ("keywords", "description"):
        if all(field.name != meta for field in fields):
            step = f"css meta[name={meta} i]:[content]"
            fields.append(v1.Field(name=meta, first_of=[v1.Chain(steps=[step])]))
    return fields


class _PathChains:
    """A path's steps after each of its functions. Children go before the text is read."""

    def __init__(self, path: YamlNode, lowered: LoweredFile) -> None:
        self._places = lowered.places
        self._selector = _needed(path, "cssPath")
        attribute = _text(_member(path, "attr"))
        self._ending = f":[{attribute.removeprefix('abs:')}]" if attribute else ":text"
        self._deletions: list[str] = []
        # jsoup's spelling of an attribute that is made an absolute URL.
        self._edits = ["abs"] if attribute.startswith("abs:") else []

    def steps(self) -> list[str]:
        path = jsoup.to_css(_text(self._selector))
        select = f"css {path}{':ohtml' if self._deletions else self._ending}"
        self._places.setdefault(select, self._selector.place)
        read = [f"css {self._ending}"] if self._deletions else []
        return [select, *self._deletions, *read, *self._edits]

    def apply(self, expression: YamlNode) -> None:
        call = _CALL.fullmatch(_text(expression))
        argument = _unquoted(call[2]) if call else ""
        if not call or not argument:
            raise expression.place.error(f"expected {_FUNCTIONS}, not {shorten(_text(expression))}")
        if call[1] == "deleteChild":
            # Only what is inside the element is deleted, though it may match the selector too.
            self._deletions.append(step := f"css {jsoup.to_css(argument.strip(), ':scope ')} -r")
        elif call[1] == "removeText":
            self._edits.append(step := f"ex {slashed(re.escape(argument))}")
        else:
            ends = [end.strip(f" {_QUOTES}") for end in argument.split(",")]
            if len(ends) != 2 or not all(end.isascii() and end.isdigit() for end in ends):
                raise expression.place.error(
                    "expected substring(begin,end), with two whole numbers"
                )
            self._edits.append(step := f"slice {ends[0]} {ends[1]}")
        self._places.setdefault(step, expression.place)
