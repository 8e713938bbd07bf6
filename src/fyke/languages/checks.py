"""What must hold of any Job."""

from fyke import v1
from fyke.languages.places import Fault


def check(job: v1.Job) -> None:
    if not job.name:
        raise Fault(("name",), "a job needs a name")


def warnings(job: v1.Job) -> list[Fault]:
    return []


def check_job(job: v1.Job) -> None:
    check(job)
