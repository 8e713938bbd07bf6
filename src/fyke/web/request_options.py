"""How a request's own options lie over its job's."""

import enum

from fyke import v1
from fyke.model.page_steps import job_steps


class RenderMode(enum.Enum):
    """Which of a request's pages a browser runs."""

    NEVER = enum.auto()
    AUTO = enum.auto()
    ALWAYS = enum.auto()


def render_mode(options: v1.RequestOptions) -> RenderMode:
    if options.HasField("render"):
        return RenderMode.ALWAYS if options.render else RenderMode.NEVER
    if options.actions or options.capture:
        return RenderMode.ALWAYS
    return RenderMode.AUTO if options.render_auto else RenderMode.NEVER


def of_job(job: v1.Job) -> v1.RequestOptions:
    """The job's options. Paging by clicks needs a browser, so it implies `render: auto`."""
    clicks = any(rule.next.click for rule in job.rules) or any(s.next.click for s in job.starts)
    options = v1.RequestOptions(render_auto=clicks)
    options.MergeFrom(job.request)
    if job_steps(job) == {"jpath"}:
        prefer_json(options)
    return options


def prefer_json(options: v1.RequestOptions) -> None:
    """An API may answer the default Accept, which prefers HTML, with a page for people."""
    if "accept" not in map(str.lower, options.headers):
        options.headers["Accept"] = "application/json, */*;q=0.8"


def merged(job_options: v1.RequestOptions, own_options: v1.RequestOptions) -> v1.RequestOptions:
    """Each field that the request sets replaces the job's. Headers do so one by one."""
    options = v1.RequestOptions()
    options.CopyFrom(job_options)
    for field, _ in own_options.ListFields():
        if field.name != "headers":
            options.ClearField(field.name)  # type: ignore[arg-type]
    if own_options.render_auto or own_options.actions or own_options.capture:
        options.ClearField("render")
    replaced = {name.lower() for name in own_options.headers}
    for name in job_options.headers:
        if name.lower() in replaced:
            del options.headers[name]
    options.MergeFrom(own_options)
    return options


def method_of(request: v1.Request) -> str:
    return request.method.upper() or ("POST" if request.body else "GET")
