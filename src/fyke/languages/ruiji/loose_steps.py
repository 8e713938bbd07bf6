"""Selector lines that RuiJi reads more loosely than Fyke's steps do, respelt as steps."""

import re

from fyke.languages.ruiji.lines import SourceLine

_PATTERN_STEPS = ("reg", "regS", "regR", "ex", "text")
# Each is applied only to a line that it matches from the start.
_RESPELLINGS = (
    # No space before the groups, the flag, or the second marker.
    (r"(regS?\s+/(?:\\.|[^\\/]|/(?!\s))*/)(\d[\d\s]*(?:-r)?)$", r"\1 \2"),
    (r"(ex\s+/(?:\\.|[^\\/]|/(?!\s))*/)(-[bea](?:\s+-r)?)$", r"\1 \2"),
    (r"(text\s+/(?:\\.|[^\\/])+/)(/(?:\\.|[^\\/])+/(?:\s+-r)?)$", r"\1 \2"),
    # A separator with no slashes. A word or a wildcard there is more likely part of the wildcard.
    (r"(exp\s+\S+\s+)((?:\\[a-z]|[^\w\s/*?-])+\+?)(\s+-r)?$", r"\1/\2/\3"),
)
_GROUPS = re.compile(r"(reg\s+/(.*)/)((?:\s+\d{1,9})+)(\s+-r)?")


def respelt(line: SourceLine, warnings: list[str]) -> SourceLine:
    text = line.text
    for pattern, replacement in _RESPELLINGS:
        if found := re.match(pattern, text):
            text = found.expand(replacement)
    if text.split()[0] in _PATTERN_STEPS:
        # .NET's spellings of a named group and of a Unicode block.
        text = re.sub(r"\(\?'(\w+)'", r"(?<\1>", text)
        text = re.sub(r"(\\[pP]\{)Is(?=[A-Z])", r"\1Block=", text)
    elif text.startswith("css"):
        text = re.sub(r":(\[[\w-]+\])(?=\s*[>+~]|\s+[^\s-])", r"\1", text)
    return _without_missing_groups(line._replace(text=text), warnings)


def _without_missing_groups(line: SourceLine, warnings: list[str]) -> SourceLine:
    """RuiJi passes over a group that the pattern lacks. With none left, the step gives nothing."""
    if not (found := _GROUPS.fullmatch(line.text)):
        return line
    from fyke.steps import StepError, compile_step

    def is_valid(step: str) -> bool:
        try:
            compile_step(step)
        except StepError:
            return False
        return True

    if is_valid(line.text) or not is_valid(found[1]):
        return line
    groups = [group for group in found[3].split() if is_valid(f"{found[1]} {group}")]
    warnings.append(line.place.warning("the regular expression lacks a group that is named here"))
    step = " ".join([found[1], *groups]) if groups else "reg /(?!)/"
    return line._replace(text=step + (found[4] or ""))
