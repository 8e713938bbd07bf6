"""Writing a job: a new one, a stored one's text, and its schedule."""

from typing import Any

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, FykeError
from fyke.languages import SourceError, to_yaml
from fyke.languages.editing import job_yaml
from fyke.languages.editing.fields import is_job_yaml
from fyke_console import tables
from fyke_console.drafts import JobDraft, QuestionError
from fyke_console.pages import PEERS, form_of, link, redirect, render, status_of, text_in, waits
from fyke_console.screens.runs import shown_by
from fyke_console.screens.uploads import Uploads

routes = web.RouteTableDef()

_MODES = {
    "store": v1.SUBMIT_MODE_STORE,
    "schedule": v1.SUBMIT_MODE_STORE,
    "unschedule": v1.SUBMIT_MODE_STORE,
    "fresh": v1.SUBMIT_MODE_FRESH,
    "resume": v1.SUBMIT_MODE_RESUME,
}


async def _stored(request: web.Request) -> JobDraft:
    if name := request.match_info.get("job"):
        return await JobDraft.of_job(request.app[PEERS], name)
    return JobDraft([v1.Source(name="job.yaml")])


async def _form_page(
    request: web.Request,
    stored: JobDraft,
    draft: JobDraft,
    *,
    typed: dict[str, str],
    uploads: Uploads,
    error: FykeError | None = None,
) -> web.Response:
    """The form. After a refusal it holds all that was sent: `draft`, `typed` and `uploads`."""
    shown = await shown_by(request) if stored.origin else None
    schedule = shown.stored.job.schedule if shown else v1.Schedule()
    timing = {"cron": schedule.cron, "tz": schedule.tz or "UTC"}
    usual = {
        "params": "".join(f"{name}={value}\n" for name, value in stored.params.items()),
        "timing": " ".join(timing.values()),
        "mode": "",
    }
    is_outdated = stored.version != draft.version
    return render(
        request,
        "definition.html" if shown else "new_job.html",
        status=status_of(error) if error else 200,
        shown=shown,
        stored=stored,
        draft=draft,
        typed=usual | timing | typed,
        uploads=uploads,
        error=error,
        place=(error.file, error.line) if isinstance(error, SourceError) else ("", 0),
        choices=error.choices if isinstance(error, QuestionError) else {},
        differences=tables.differences(stored.sources, draft.sources) if is_outdated else {},
    )


def _read_params(text: str) -> dict[str, str]:
    params = {}
    for line in filter(str.strip, text.split("\n")):
        name, equals, value = line.partition("=")
        if not equals:
            raise BadInputError(f"write each param as NAME=VALUE, not {line!r}")
        params[name.strip()] = value.strip()
    return params


def _read_sources(form: Any) -> list[v1.Source]:
    pairs = zip(form.getall("name", []), form.getall("text", []), strict=False)
    typed = ({"name": name, "text": text} for name, text in pairs)
    return [
        v1.Source(name=text_in(one, "name").strip(), text=text_in(one, "text")) for one in typed
    ]


def _with_schedule(draft: JobDraft, cron: str, tz: str) -> JobDraft:
    job, params = draft.compile(), draft.params
    source = v1.Source(name=draft.sources[0].name, text=draft.sources[0].text)
    if len(draft.sources) > 1 or not is_job_yaml(source):
        source, params = v1.Source(name=f"{job.name}.yaml", text=to_yaml(job)), {}
    job_yaml.set_schedule(source, cron, tz)
    scheduled = JobDraft([source], params, draft.files, draft.origin, draft.version)
    try:
        scheduled.compile()
    except SourceError as error:
        # Its line is one that the user has not seen.
        raise BadInputError(error.message) from None
    return scheduled


@routes.get("/new")
@routes.get("/jobs/{job}/definition")
async def definition(request: web.Request) -> web.Response:
    stored = await _stored(request)
    return await _form_page(request, stored, stored, typed={}, uploads=Uploads())


@routes.post("/new")
@routes.post("/jobs/{job}/definition")
@waits(120)
async def save(request: web.Request) -> web.Response:
    form, stored = await form_of(request), await _stored(request)
    names = ("params", "cron", "tz", "timing", "mode")
    typed = {name: text_in(form, name) for name in names if name in form}
    # The button of an answer repeats the one that was pressed first, and the earlier answers.
    mode, *answers = typed.get("mode", "").split(" ")
    version, uploads = text_in(form, "version"), Uploads.of(form)
    draft = JobDraft(_read_sources(form), {}, dict(stored.files), stored.origin, version)
    try:
        uploads.add_to(draft, answers)
        draft.params = _read_params(typed.get("params", ""))
        cron = "" if mode == "unschedule" else typed.get("cron", "").strip()
        tz = typed.get("tz", "").strip() or "UTC"
        if mode == "schedule" and not cron:
            raise BadInputError("write a cron line, such as 0 6 * * *")
        is_timed = mode.endswith("schedule") or typed.get("timing") not in (None, f"{cron} {tz}")
        saved = await (_with_schedule(draft, cron, tz) if is_timed else draft).submit(
            request.app[PEERS], _MODES.get(mode, v1.SUBMIT_MODE_UNSPECIFIED), answers
        )
    except FykeError as error:
        return await _form_page(request, stored, draft, typed=typed, uploads=uploads, error=error)
    return redirect("/schedules" if mode.endswith("schedule") else link("jobs", saved))
