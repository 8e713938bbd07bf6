"""What must hold of any Job, whichever language or client it came from."""

from collections.abc import Iterable

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.checks import credentials, page_tests, requests, rules, settings
from fyke.languages.checks.findings import Findings
from fyke.languages.checks.literal_braces import escape_in_requests
from fyke.languages.locations import Fault, shorten
from fyke.model.validation import InvalidFieldError, check_message, dotted


def check(job: v1.Job, plugins: Iterable[str] | None = None) -> list[Fault]:
    """Raise a Fault for the first mistake, and return the warnings."""
    findings = Findings(job)
    settings.check_settings(job, findings)
    for index, start in enumerate(job.starts):
        requests.check_start(start, ("starts", index), findings)
    if job.HasField("login"):
        requests.check_login(job.login, ("login",), findings)
    rules.check_rules(job, findings)
    credentials.check_login_values(job)
    page_tests.check_tests(job)
    if plugins is not None:
        findings.find_processors(list(plugins))
    return findings.finish()


def check_job(job: v1.Job) -> None:
    """Refuse a Job that a client built, naming the field that is wrong.

    Braces that cannot be a placeholder are doubled in it, as they are when a job file is read.
    """
    try:
        check_message(job, strict=True)
        escape_in_requests(job)
        check(job)
    except (Fault, InvalidFieldError) as fault:
        raise BadInputError(f"{dotted(('job', *fault.path))}: {fault.message}") from None


def check_name(name: str) -> None:
    """Refuse text that cannot name a job or a registry entry."""
    if not settings.is_name(name):
        raise BadInputError(f"name: {shorten(name)} {settings.NO_NAME}")
