"""Rewords the advice in an error, where it names an option that only the command has."""

import re

_REWORDINGS = {
    r"pass --resume to go on with it, or --fresh to start again": (
        "resume or cancel that run on the job's Overview first"
    ),
    r"add one, or pass --start URL": "add one under `start`",
    r"give --set (\S+)=VALUE": r"write \1=VALUE under Params",
    r"--set (\S+):": r"the param \1:",
    r"pass --name NAME, ": "",
    r"If it is the same job, pass --name \S+ once": "If it is the same job, edit its Definition",
    r"or run the job with --fresh": "or delete the job and add it again",
    r"it needs --url": "it needs the page's URL",
    r"; use `fyke export --archive`": "",
    # Only whoever starts the services can follow these.
    r"--allow-net (\S+) allows it": r"the server's operator can allow the network \1",
    r"the server's --allow-output (\w+)": r"the \1 that the server's operator allows",
    r"the server needs --allow-output (\S+)": r"the server's operator must allow the output \1",
    r"define it in a --plugin file:.*": "the server's operator can install it as a plugin",
}


def reworded(message: str) -> str:
    for advice, wording in _REWORDINGS.items():
        message = re.sub(advice, wording, message)
    return message
