"""fyke rules: put, inspect and follow the named, versioned rules in the registry."""

import argparse
import sys
import uuid
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from fyke import languages, v1
from fyke.cli import options
from fyke.cli.progress import printable, say
from fyke.cli.running import positive
from fyke.content.textfile import sendable
from fyke.model.labels import counted
from fyke.runtime.peers import Peers
from fyke.runtime.services import host
from fyke.runtime.settings import SERVER_FOLDER, Settings

Action = Callable[[Peers, argparse.Namespace], Awaitable[None]]


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, function: Action, summary: str) -> argparse.ArgumentParser:
        sub = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(action=function, state=None)
        if function not in (_put, _list, _watch):
            sub.add_argument("name", type=sendable, metavar="NAME", help="the rules' name")
        options.add_server(sub)
        if function is not _apply:
            sub.add_argument(
                "--state", metavar="DIR", help="work on a server's state folder directly"
            )
        return sub

    sub = action("put", _put, "add a version; an invalid one is refused")
    sub.add_argument("files", nargs="+", metavar="RULES", help="a file, in any of the languages")
    sub.add_argument("--name", type=sendable, default="", help="default: the job's name")
    sub.add_argument("-m", "--comment", type=sendable, default="", help="a note for the history")
    options.add_set(sub)
    sub = action("get", _get, "print a version as it was written")
    sub.add_argument("--version", type=positive, default=0, help="default: the current one")
    sub.add_argument("--as", dest="form", choices=["yaml"], help="print it as a Fyke job file")
    action("list", _list, "list each name's current version")
    action("history", _history, "list a name's versions, newest first")
    sub = action("rollback", _roll_back, "add a copy of an earlier version as the newest")
    sub.add_argument(
        "version",
        nargs="?",
        type=positive,
        default=0,
        metavar="VERSION",
        help="default: the one before",
    )
    action("delete", _delete, "withdraw a name; its history stays")
    action("watch", _watch, "print the current versions, and then each change")
    sub = action("apply", _apply, "make a running job follow these rules from now on")
    sub.add_argument("job", type=sendable, metavar="JOB", help="the job's name")


async def run(arguments: argparse.Namespace) -> int:
    async with (
        host(["registry"], Settings(state=Path(arguments.state, SERVER_FOLDER)))
        if arguments.state
        else options.connect(arguments)
    ) as peers:
        await arguments.action(peers, arguments)
    return 0


def _show(versions: Iterable[v1.RuleVersion]) -> None:
    for rules in versions:
        content = "deleted" if rules.deleted else counted(len(rules.job.rules), "rule")
        created = f"{rules.created.ToDatetime():%Y-%m-%dT%H:%M:%SZ}"
        comment = printable(rules.comment)
        print(
            f"{rules.name}\tversion {rules.version}\t{created}\t{content}\t{comment}".rstrip(),
            flush=True,
        )


async def _put(peers: Peers, arguments: argparse.Namespace) -> None:
    params = dict(arguments.set)
    loaded = languages.load_job(arguments.files, params)
    for warning in loaded.warnings:
        say(warning)
    request = v1.PutRulesRequest(
        name=arguments.name,
        sources=[
            v1.Source(name=Path(s.name).name, text=s.text, extended=s.extended)
            for s in loaded.sources
        ],
        comment=arguments.comment,
        request_id=uuid.uuid4().hex,
        params=params,
        files=loaded.job.files,
    )
    _show([(await peers.registry.put_rules(request)).rules])


async def _get(peers: Peers, arguments: argparse.Namespace) -> None:
    request = v1.GetRulesRequest(name=arguments.name, version=arguments.version)
    rules = (await peers.registry.get_rules(request)).rules
    if arguments.form:
        text = languages.to_yaml(rules.job)
    elif len(rules.sources) == 1:
        text = rules.sources[0].text
    else:
        text = "\n".join(f"==> {source.name} <==\n{source.text}" for source in rules.sources)
    sys.stdout.buffer.write(text.encode())


async def _list(peers: Peers, arguments: argparse.Namespace) -> None:
    _show((await peers.registry.list_rules(v1.ListRulesRequest())).rules)


async def _history(peers: Peers, arguments: argparse.Namespace) -> None:
    request = v1.ListRuleVersionsRequest(name=arguments.name)
    _show((await peers.registry.list_rule_versions(request)).versions)


async def _roll_back(peers: Peers, arguments: argparse.Namespace) -> None:
    request = v1.RollBackRulesRequest(
        name=arguments.name, version=arguments.version, request_id=uuid.uuid4().hex
    )
    _show([(await peers.registry.roll_back_rules(request)).rules])


async def _delete(peers: Peers, arguments: argparse.Namespace) -> None:
    await peers.registry.delete_rules(v1.DeleteRulesRequest(name=arguments.name))
    print(f"{arguments.name} is deleted; `fyke rules rollback {arguments.name}` brings it back")


async def _watch(peers: Peers, arguments: argparse.Namespace) -> None:
    async for response in peers.registry.watch_rules(v1.WatchRulesRequest()):
        _show(response.changed)


async def _apply(peers: Peers, arguments: argparse.Namespace) -> None:
    request = v1.FollowRulesRequest(run=v1.RunRef(job=arguments.job), rules=arguments.name)
    await peers.coordinator.follow_rules(request)
    print(f"the job {arguments.job} now follows the rules {arguments.name}")
