"""Whether a job is the one that has its name already, or other work that must be kept apart."""

from pathlib import PurePath

from fyke import v1
from fyke.errors import ChoiceRequiredError, command_hint

_WAYS = (
    "To tell jobs apart, give each a file that `extends` what they share, or put a param in"
    " `name`, as in name: 'shop-{region}', or give one another name" + command_hint("--name NAME")
)


def work_of(job: v1.Job) -> v1.Job:
    """The keys that decide what a crawl finds: not its pace or its outputs."""
    part = v1.Job()
    part.CopyFrom(job)
    for name in ("outputs", "schedule", "tolerate", "resume_within", "keep_runs", "tests"):
        part.ClearField(name)
    for pace in ("per_host", "rate", "connections"):
        part.limits.ClearField(pace)
    part.limits.SetInParent()
    return part


def check_same_files(old: v1.StoredJob, new: v1.StoredJob) -> None:
    """Refuse other work from other files, which has the name only by accident."""
    before, now = _files(old), _files(new)
    if not (before and now) or work_of(old.job) == work_of(new.job):
        return
    if {file.name for file in before} != {file.name for file in now}:
        # One file that gives the name itself has been renamed.
        other = len(before + now) > 2
    else:
        # The same file may be reached from another folder, but then it is about the same site.
        other = not all(any(_may_be_same(a, b) for b in before) for a in now) and _sites(
            old.job
        ).isdisjoint(_sites(new.job))
    if other:
        name, listed = new.job.name, " ".join(map(str, before))
        hint = command_hint(f"pass --name {name} once")
        raise ChoiceRequiredError(
            f"the name {name} is taken by the job from {listed}. {_WAYS}."
            f" If it is the same job, save it under that name{hint}"
        )


def check_same_params(old: v1.StoredJob, new: v1.StoredJob, condition: str) -> None:
    """Refuse the same files with other params. `condition` says why both cannot have the name."""
    texts = [[source.text for source in each.sources] for each in (old, new)]
    if all(texts) and texts[0] != texts[1]:
        return
    if values := _other_params(old.job, new.job):
        raise ChoiceRequiredError(f"{new.job.name} {condition} with {values}. {_WAYS}")


def notices_of_params(baseline: v1.Job, job: v1.Job) -> list[str]:
    """A param may be a date, with which the job goes on, or may pick out other work."""
    values = _other_params(baseline, job)
    return [f"records are compared with those of a run with {values}. {_WAYS}"] if values else []


def _other_params(old: v1.Job, new: v1.Job) -> str:
    """The old job's values for the params that differ."""
    changed = (item for item in old.params.items() if new.params.get(*item) != item[1])
    return ", ".join(f"{name}={value[:100]}" for name, value in sorted(changed))


def _files(job: v1.StoredJob) -> list[PurePath]:
    return [PurePath(source.name) for source in job.sources if not source.extended]


def _may_be_same(one: PurePath, other: PurePath) -> bool:
    pairs = zip(reversed(one.parts), reversed(other.parts), strict=False)
    return all(a == b or ".." in (a, b) for a, b in pairs)


def _sites(job: v1.Job) -> set[str]:
    urls = (start.request.url for start in job.starts)
    return {"/".join(url.split("/")[:3]) for url in urls}
