"""The js step, which reads data out of scripts. Nothing is ever run."""

import re
from typing import Any

from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step
from fyke.steps.values import checked_json, text_of

_LEAD = re.compile(r"""(?:["']?\]?\s*[=:(])?\s*(JSON\.parse\(\s*)?""")
_TOKEN = re.compile(
    r"""\s+|//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
    r"|void 0|![01]|[\w$.+-]+|.",
    re.DOTALL,
)
_IN_NAME = re.compile(r"[\w$]", re.ASCII)
_OPERATOR = re.compile(r"[ \t]*(?:[-+*%?]|/(?![/*>]))")
# What minifiers write for the literals that JSON5 has.
_SHORTHAND = {"undefined": "null", "void 0": "null", "!0": "true", "!1": "false"}


def javascript(arguments: Arguments) -> Step:
    marker = arguments.text("the text that comes before the value")
    if not marker.strip():
        raise arguments.error("js needs the text that comes before the value")
    # Minified or not, it is the same marker.
    pattern = r"\s*".join(map(re.escape, marker.split()))
    places = re.compile(pattern + r"(?![A-Za-z0-9_$])" * bool(_IN_NAME.match(marker[-1]))).finditer
    starts_name = _IN_NAME.match(marker)

    def first_literal(source: str, page: ParsedPage) -> Any:
        import pyjson5

        for place in places(source):
            page.check_time()
            # A look-behind would slow the search down.
            if starts_name and place.start() and _IN_NAME.match(source, place.start() - 1):
                continue
            lead = _LEAD.match(source, place.end())
            assert lead
            try:
                value = pyjson5.decode(_literal_at(source, lead.end()), maxdepth=250)
                return checked_json(pyjson5.decode(value, maxdepth=250) if lead[1] else value)
            except (pyjson5.Json5Exception, ValueError, TypeError) as error:
                reason = getattr(error, "message", error)
                page.note = f"what follows {marker} is not a plain literal: {reason}"
        return None

    return Step(
        lambda values, page: [first_literal(text_of(each), page) for each in values],
        gives_blanks=True,
        spreads=True,
    )


def _literal_at(source: str, position: int) -> str:
    tokens, depth = [], 0
    for found in _TOKEN.finditer(source, position):
        token = found[0]
        tokens.append(_SHORTHAND.get(token, token))
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token in (";", "(", "=", '"', "'"):
            break
        if depth <= 0 and not token.isspace() and token[0] != "/":
            if token not in "]}" and _OPERATOR.match(source, found.end()):
                raise ValueError("it is part of an expression")
            break
    return "".join(tokens)
