"""Writing a job: a new one, a stored one's text, and its schedule."""

from pathlib import PurePath
from typing import Any

from aiohttp import web

from fyke import v1
from fyke.content import textfile
from fyke.errors import BadInputError, ConflictError, FykeError
from fyke.languages import SourceError, to_yaml
from fyke.languages.editing import job_yaml
from fyke.languages.editing.fields import LANGUAGES, is_job_yaml
from fyke.languages.load import ending_of
from fyke_console.drafts import JobDraft, NameTakenError
from fyke_console.pages import PEERS, form_of, link, redirect, render, status_of, text_in, waits
from fyke_console.screens.runs import shown_by

routes = web.RouteTableDef()

_MODES = {
    "store": v1.SUBMIT_MODE_STORE,
    "fresh": v1.SUBMIT_MODE_FRESH,
    "resume": v1.SUBMIT_MODE_RESUME,
}


async def _form_page(
    request: web.Request, draft: JobDraft, error: FykeError | None = None, fingerprint: str = ""
) -> web.Response:
    shown = await shown_by(request) if "job" in request.match_info else None
    return render(
        request,
        "definition.html" if shown else "new_job.html",
        status=status_of(error) if error else 200,
        shown=shown,
        draft=draft,
        fingerprint=fingerprint or draft.fingerprint,
        error=error,
        place=(error.file, error.line) if isinstance(error, SourceError) else ("", 0),
        taken=isinstance(error, NameTakenError),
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


def _add_uploads(draft: JobDraft, form: Any) -> None:
    """A file in a rule language joins or replaces the typed text. Any other is an input file."""
    sources = {source.name: source for source in draft.sources if source.text.strip()}
    for upload in form.getall("files", []):
        if not isinstance(upload, web.FileField):
            continue
        name, content = text_in({"file": upload.filename}, "file"), upload.file.read()
        opening = v1.Source(name=name, text=content[:4096].decode(errors="replace"))
        if ending_of(opening) not in LANGUAGES:
            # A browser sends no folder, though the job may name one.
            known = (path for path in draft.files if PurePath(path).name == name)
            draft.files[next(known, name)] = content
            continue
        sources[name] = v1.Source(name=name, text=textfile.decode(name, content))
    if not sources:
        raise BadInputError("write the job, or choose its file")
    draft.sources = list(sources.values())


@routes.get("/new")
async def new_job(request: web.Request) -> web.Response:
    return await _form_page(request, JobDraft([v1.Source(name="job.yaml")]))


@routes.get("/jobs/{job}/definition")
async def definition(request: web.Request) -> web.Response:
    return await _form_page(
        request, await JobDraft.of_job(request.app[PEERS], request.match_info["job"])
    )


@routes.post("/new")
@routes.post("/jobs/{job}/definition")
@waits(120)
async def save(request: web.Request) -> web.Response:
    peers, name = request.app[PEERS], request.match_info.get("job", "")
    form = await form_of(request)
    draft, fingerprint = JobDraft(_read_sources(form)), text_in(form, "fingerprint")
    try:
        draft.params = _read_params(text_in(form, "params"))
        if name:
            stored = await JobDraft.of_job(peers, name)
            draft.files = stored.files
            if fingerprint != stored.fingerprint:
                fingerprint = stored.fingerprint
                raise ConflictError("this job was changed meanwhile; save again to overwrite that")
        _add_uploads(draft, form)
        mode = _MODES.get(text_in(form, "mode"), v1.SUBMIT_MODE_UNSPECIFIED)
        replaced = draft.compile().name if "replace" in form else name
        saved = await draft.submit(peers, mode, may_replace=replaced)
    except FykeError as error:
        return await _form_page(request, draft, error, fingerprint)
    return redirect(link("jobs", saved))


@routes.post("/jobs/{job}/schedule")
async def set_schedule(request: web.Request) -> web.Response:
    peers, form, name = request.app[PEERS], await form_of(request), request.match_info["job"]
    draft = await JobDraft.of_job(peers, name)
    if len(draft.sources) > 1 or not is_job_yaml(draft.sources[0]):
        text = to_yaml(draft.compile())
        draft = JobDraft([v1.Source(name=f"{name}.yaml", text=text)], files=draft.files)
    cron = "" if "remove" in form else text_in(form, "cron").strip()
    job_yaml.set_schedule(draft.sources[0], cron, text_in(form, "tz").strip() or "UTC")
    try:
        await draft.submit(peers, v1.SUBMIT_MODE_STORE, may_replace=name)
    except SourceError as error:
        raise BadInputError(error.message) from None
    return redirect("/schedules")
