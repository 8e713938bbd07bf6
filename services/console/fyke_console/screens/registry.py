"""Published rules: their history, the differences between versions, and roll-back."""

from collections import defaultdict

from aiohttp import web

from fyke import v1
from fyke.errors import NotFoundError
from fyke_console import tables
from fyke_console.pages import PEERS, link, number_in, redirect, render

routes = web.RouteTableDef()


async def _followers(request: web.Request) -> dict[str, list[str]]:
    """The jobs that follow each entry."""
    asked = v1.ListJobsRequest(with_rules_from=True)
    followers = defaultdict(list)
    for job in (await request.app[PEERS].coordinator.list_jobs(asked)).jobs:
        followers[job.rules_from].append(job.name)
    return followers


@routes.get("/registry")
async def names(request: web.Request) -> web.Response:
    listed = await request.app[PEERS].registry.list_rules(v1.ListRulesRequest(with_deleted=True))
    return render(
        request, "registry.html", entries=listed.rules, followers=await _followers(request)
    )


@routes.get("/registry/{name}")
async def history(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    asked = v1.ListRuleVersionsRequest(name=name)
    versions = (await request.app[PEERS].registry.list_rule_versions(asked)).versions

    def numbered(number: int) -> v1.RuleVersion:
        found = next((each for each in versions if number in (0, each.version)), None)
        if not found:
            raise NotFoundError(f"the registry has no version {number} of {name}")
        return found

    chosen = numbered(number_in(request.query, "version"))
    earlier = (each for each in versions if each.version < chosen.version and not each.deleted)
    against = number_in(request.query, "against")
    other = numbered(against) if against else next(earlier, None)
    return render(
        request,
        "rule_versions.html",
        name=name,
        versions=versions,
        followers=(await _followers(request))[name],
        chosen=chosen,
        other=other,
        differences=tables.differences(other.sources, chosen.sources) if other else {},
    )


@routes.post("/registry/{name}/roll-back")
async def roll_back(request: web.Request) -> web.Response:
    name, version = request.match_info["name"], number_in(request.query, "version")
    asked = v1.RollBackRulesRequest(name=name, version=version)
    await request.app[PEERS].registry.roll_back_rules(asked)
    return redirect(link("registry", name))


@routes.post("/registry/{name}/withdraw")
async def withdraw(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    await request.app[PEERS].registry.delete_rules(v1.DeleteRulesRequest(name=name))
    return redirect(link("registry", name))
