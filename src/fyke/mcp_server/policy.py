"""What a job that a model wrote may do. The services guard addresses and files, as on a server."""

import os
from collections.abc import Iterable

from fyke import v1
from fyke.errors import BadInputError, ForbiddenError
from fyke.languages import compile_sources
from fyke.web import secrets

_SECRET_PREFIX = "FYKE_SECRET_"


class JobPolicy:
    """Compiles a model's rules from their text alone, and refuses what the user has not allowed."""

    def __init__(self, allowed_secrets: Iterable[str]) -> None:
        self._secrets = {name.upper() for name in allowed_secrets}

    def withhold_secrets(self) -> None:
        """Take the other secrets out of the environment, so that no service can find one."""
        secrets.from_environment(map(str.lower, self._secrets))
        for variable in list(os.environ):
            name = variable.removeprefix(_SECRET_PREFIX)
            if name != variable and name not in self._secrets:
                del os.environ[variable]

    def compile(self, text: str, file_name: str) -> v1.Job:
        if not text.strip():
            raise BadInputError("give the text of a job file")
        job = compile_sources([v1.Source(name=file_name, text=text)])
        if job.ignore_robots:
            raise ForbiddenError("robots.txt always holds here; remove `robots: false`")
        if job.rules_from:
            raise BadInputError("there is no registry here; write `rules` in place of `rules_from`")
        # These belong to the job's later life, on the user's own machine or server.
        for name in ("outputs", "schedule", "archive"):
            job.ClearField(name)
        named = secrets.names_in(str(job))
        for name in sorted(named - secrets.of_login(named)):
            if name.upper() not in self._secrets:
                raise ForbiddenError(
                    f"{secrets.marker(name)} is withheld;"
                    f" the user can allow it with `fyke mcp --allow-secret {name}`"
                )
        # A login's requests are sent whatever robots.txt says.
        if job.HasField("login") and not self._secrets:
            raise ForbiddenError("a login needs the user's leave: `fyke mcp --allow-secret NAME`")
        return job
