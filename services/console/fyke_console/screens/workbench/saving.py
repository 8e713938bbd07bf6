"""Publishing the workbench's rules, and running them as a job."""

from dataclasses import replace

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError, ChoiceRequiredError
from fyke.languages import to_yaml
from fyke.languages.editing.job_yaml import start_at
from fyke_console.drafts import QuestionError
from fyke_console.pages import link, waits
from fyke_console.workbench_request import WorkbenchRequest

routes = web.RouteTableDef()

_MODES = {"resume": v1.SUBMIT_MODE_RESUME, "fresh": v1.SUBMIT_MODE_FRESH}


def _asking(error: QuestionError) -> web.Response:
    return web.json_response({"question": str(error), "choices": error.choices}, status=409)


@routes.post("/workbench/publish")
async def publish(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    if not workbench.job.rules:
        raise BadInputError("there are no rules to publish")
    draft = replace(workbench.draft, origin=workbench.text("rules"))
    name, comment = workbench.text("entry") or workbench.job.name, workbench.text("comment")
    try:
        rules = await draft.publish(workbench.peers, name, comment, workbench.answers)
    except QuestionError as error:
        return _asking(error)
    return web.json_response(
        {
            "message": f"Published as version {rules.version} of {name}.",
            "location": link("registry", name),
            "entry": name,
            "version": str(rules.version),
        }
    )


@routes.post("/workbench/run")
@waits(120)
async def run(request: web.Request) -> web.Response:
    workbench = await WorkbenchRequest.of(request)
    job, draft = workbench.job, replace(workbench.draft, origin=workbench.text("job"))
    if not job.starts:
        if not workbench.address:
            raise BadInputError("a job needs a start; fetch a page, or write a start in the rules")
        job.starts.append(start_at(workbench.address))
        source = v1.Source(name=f"{job.name}.yaml", text=to_yaml(job))
        draft = replace(draft, sources=[source], params={})
    chosen = (_MODES[each] for each in workbench.answers if each in _MODES)
    mode = next(chosen, v1.SUBMIT_MODE_UNSPECIFIED)
    try:
        await draft.submit(workbench.peers, mode, workbench.answers)
    except QuestionError as error:
        return _asking(error)
    except ChoiceRequiredError:
        choices = {"resume": "Resume it with these rules", "fresh": "Start afresh"}
        return _asking(QuestionError(f"the job {job.name} has an unfinished run", choices))
    return web.json_response({"location": link("jobs", job.name)})
