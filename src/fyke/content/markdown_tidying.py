"""Makes the converter's Markdown easier to read as plain text. Code is left as it is."""

import re

_FENCED = re.compile(r"(```(`*+)[^`\n]*\n(?s:.*?)(?:```\2|\Z))")
_SIGNS = ("\n\n\n", "&#160;", "<strong>", "<em>", "# \n")
# Matched first, and kept, so that nothing in them is taken for what is to be tidied.
_LITERAL = r"\\.|(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`)"
_HARD_SPACES = re.compile(rf"{_LITERAL}|(?P<spaces>(?:&#160;)++)(?P<end> *$)?", re.MULTILINE)
_EMPHASIS = re.compile(rf"{_LITERAL}|<(?P<tag>strong|em)>(?P<inner>(?:[^<\n\\]|\\.)*+)</(?P=tag)>")
_EMPTY_HEADING = re.compile(r"^#{1,6} \s*?$", re.MULTILINE)
_NUMBERED_HEADING = re.compile(r"(# [\d.]+)\xa0")
_GAP = re.compile(r"\n\n\n+")
_MARKS = {"strong": "**", "em": "*"}
# Each emphasis may be all in the other one, or hold it between spaces.
_CLEAR_INSIDE = {
    "**": re.compile(r"\*[^*]+\*|[^*]+ \*[^*]+\* [^*]+"),
    "*": re.compile(r"\*\*[^*]+\*\*|[^*]+ \*\*[^*]+\*\* [^*]+"),
}


def tidied(markdown: str) -> str:
    """With no empty headings or paragraphs, and no HTML where Markdown can say the same."""
    if not any(sign in markdown for sign in _SIGNS):
        return markdown
    parts = _FENCED.split(markdown)
    # Prose, then a code block, then its fence's further backticks, and so on.
    del parts[2::3]
    parts[::2] = map(_tidied_prose, parts[::2])
    return "".join(parts)


def _tidied_prose(text: str) -> str:
    if "&#160;" in text:
        text = _NUMBERED_HEADING.sub(r"\1 ", _HARD_SPACES.sub(_without_entity, text))
    # The second time for an emphasis that holds another.
    for _ in range(2):
        if "<strong>" in text or "<em>" in text:
            text = _EMPHASIS.sub(_with_marks, text)
    return _GAP.sub("\n\n", _EMPTY_HEADING.sub("", text))


def _without_entity(found: re.Match[str]) -> str:
    if not found["spaces"]:
        return found[0]
    return "\xa0" if found["end"] is None else found["end"]


def _with_marks(found: re.Match[str]) -> str:
    """Once one emphasis cannot have asterisks, the converter writes many that can as HTML too."""
    if not found["tag"]:
        return found[0]
    inner = found["inner"]
    if not (words := inner.strip()):
        return inner
    lead, _, trail = inner.partition(words)
    before = lead[-1:] or found.string[max(0, found.start() - 1) : found.start()]
    after = trail[:1] or found.string[found.end() : found.end() + 1]
    mark = _MARKS[found["tag"]]
    is_clear = "*" not in words or _CLEAR_INSIDE[mark].fullmatch(words)
    if not (is_clear and _may_mark(before, words[0]) and _may_mark(after, words[-1])):
        return found[0]
    return f"{lead}{mark}{words}{mark}{trail}"


def _may_mark(outside: str, inside: str) -> bool:
    """Whether asterisks between these two are sure to be read as one end of an emphasis."""
    return not outside.strip() or outside in ".,:;!?()[]<>\"'“”’" or (outside + inside).isalnum()
