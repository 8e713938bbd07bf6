"""The `options` of a PostgreSQL URL, which a connection pooler may not pass on."""

import re

_SEARCH_PATH = re.compile(r"(?<!\S)(?:-c\s*|--)search[_-]path=((?:\\.|[^\s\\])*)")


def pop_search_path(parameters: dict[str, str]) -> str | None:
    """Take the search path out of a connection's parameters, for each transaction to set.

    PgBouncer refuses or ignores one that is given on connecting.
    """
    paths = _SEARCH_PATH.findall(parameters.get("options", ""))
    if not paths:
        return None
    parameters["options"] = _SEARCH_PATH.sub("", parameters["options"]).strip()
    return re.sub(r"\\(.)", r"\1", paths[-1])
