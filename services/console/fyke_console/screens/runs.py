"""The lists of jobs and schedules, and the buttons that steer a run."""

from dataclasses import dataclass

from aiohttp import web

from fyke import v1
from fyke.errors import ChoiceRequiredError, NotFoundError
from fyke.languages import to_yaml
from fyke_console import tables
from fyke_console.pages import PEERS, link, number_in, redirect, render

routes = web.RouteTableDef()


@dataclass(frozen=True)
class ShownRun:
    """The job that a screen is about, and the run: `?run=N`, else the latest, if there is one."""

    name: str
    stored: v1.GetJobResponse
    run: v1.Run | None
    # As for the commands, a replay is the latest only of a job that has had nothing else.
    latest: v1.Run | None

    def link(self, *segments: str, **query: object) -> str:
        """Another screen of the same run."""
        number = self.run.ref.number if self.run and self.run != self.latest else None
        return link("jobs", self.name, *segments, **{"run": number, **query})


async def shown_by(request: web.Request) -> ShownRun:
    name, number = request.match_info["job"], number_in(request.query, "run")
    stored = await request.app[PEERS].coordinator.get_job(v1.GetJobRequest(name=name))
    latest = min(stored.runs, key=lambda run: run.replay, default=None)
    run = next((run for run in stored.runs if run.ref.number == number), None) if number else latest
    if number and not run:
        raise NotFoundError(f"the job {name} has no run {number}")
    return ShownRun(name, stored, run, latest)


@routes.get("/")
async def jobs(request: web.Request) -> web.Response:
    listed = await request.app[PEERS].coordinator.list_jobs(v1.ListJobsRequest())
    return render(request, "jobs.html", jobs=listed.jobs)


@routes.get("/schedules")
async def schedules(request: web.Request) -> web.Response:
    listed = await request.app[PEERS].coordinator.list_jobs(v1.ListJobsRequest())
    scheduled = [job for job in listed.jobs if job.schedule.cron]
    scheduled.sort(key=lambda job: job.next_run.seconds)
    others = [job for job in listed.jobs if not job.schedule.cron]
    return render(request, "schedules.html", jobs=scheduled, others=others)


async def _ask_which_job(request: web.Request, run: v1.RunRef) -> web.Response:
    shown = await shown_by(request)
    own = (await request.app[PEERS].coordinator.get_run(v1.GetRunRequest(run=run))).job
    old, new = ([v1.Source(name=run.job, text=to_yaml(job))] for job in (own, shown.stored.job))
    differences = tables.differences(old, new)
    return render(request, "resume.html", status=409, shown=shown, differences=differences)


@routes.post("/jobs/{job}/{action:pause|resume|resume-saved|restart|cancel|start|retry}")
async def steer(request: web.Request) -> web.Response:
    coordinator, name = request.app[PEERS].coordinator, request.match_info["job"]
    run = v1.RunRef(job=name, number=number_in(request.query, "run"))
    match request.match_info["action"]:
        case "pause":
            await coordinator.pause_run(v1.PauseRunRequest(run=run))
        case "resume":
            asked = v1.ResumeRunRequest(run=run, unless_changed="unchanged" not in request.query)
            try:
                await coordinator.resume_run(asked)
            except ChoiceRequiredError:
                return await _ask_which_job(request, run)
        case "resume-saved":
            await coordinator.submit_job(v1.SubmitJobRequest(name=name, mode=v1.SUBMIT_MODE_RESUME))
        case "restart":
            await coordinator.submit_job(v1.SubmitJobRequest(name=name, mode=v1.SUBMIT_MODE_FRESH))
        case "cancel":
            await coordinator.cancel_run(v1.CancelRunRequest(run=run))
        case "start":
            await coordinator.submit_job(v1.SubmitJobRequest(name=name))
        case "retry":
            mode = v1.SUBMIT_MODE_RETRY_FAILED
            await coordinator.submit_job(v1.SubmitJobRequest(name=name, mode=mode))
    return redirect(link("jobs", name))


@routes.post("/jobs/{job}/delete")
async def delete(request: web.Request) -> web.Response:
    name = request.match_info["job"]
    await request.app[PEERS].coordinator.delete_job(v1.DeleteJobRequest(name=name))
    return redirect("/")
