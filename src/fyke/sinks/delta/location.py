"""Where a Delta table lies: in a folder, or in an object store."""

import os
import re
from urllib.parse import unquote

from fyke.errors import BadInputError
from fyke.sinks.plan import OutputPlan
from fyke.sinks.staging import check_file

# The library parses these as URLs, which drops control characters and resolves dots.
_URL = re.compile(r"\w+://[\w.-]+/([^?#\\\x00-\x1f]+)", re.ASCII)


def check(plan: OutputPlan, address: str) -> str:
    if "://" in address:
        found = _URL.fullmatch(address)
        if not found or {"", ".", ".."} & set(unquote(found[1]).split("/")):
            scheme = address.partition(":")[0]
            raise BadInputError(
                f"write it as {scheme}://BUCKET/NAME.delta, with no ?, #, // or dots for a folder"
            )
        plan.policy.check_object(address)
        return address
    folder = plan.policy.local_path(address)
    if refused := re.search(r"[\[\]|\x00-\x1f]", str(folder)):
        raise BadInputError(f"the deltalake library cannot open a path with {refused[0]!r} in it")
    if folder.exists() and not folder.is_dir():
        raise BadInputError("it is a file, and a Delta table is a folder")
    if folder.exists() and not (folder / "_delta_log").is_dir() and any(folder.iterdir()):
        raise BadInputError("the folder has other files, and no Delta table")
    check_file(str(folder / "_delta_log" / "probe"), plan.policy)
    return str(folder)


def storage_options(place: str) -> dict[str, str]:
    """What the library needs beyond the environment, which it reads itself."""
    if "://" not in place:
        return {}
    # Its own default is to keep trying for three minutes.
    options = {"max_retries": "3", "connect_timeout": "10s"}
    if place.startswith("s3://") and os.environ.get("AWS_ENDPOINT_URL", "").startswith("http:"):
        options["allow_http"] = "true"
    return options
