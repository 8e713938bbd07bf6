"""`fyke keygen FILE`: a key for `request.sign`, and its public directory."""

import argparse
import json
import os

from fyke.cli.progress import say
from fyke.content import textfile


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="where to keep the private key; one that is there is kept"
    )


async def run(arguments: argparse.Namespace) -> int:
    from fyke.web import signing

    name, pem = arguments.file, signing.new_key_pem()
    try:
        with open(name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(pem)
        key, done = signing.SigningKey(pem.decode(), name), f"wrote a private key to {name}"
    except FileExistsError:
        text = textfile.decode(name, textfile.read_bytes(name))
        key, done = signing.SigningKey(text, name), f"kept the key in {name}"
    print(json.dumps(key.directory(), indent=2))
    say(f"{done}; publish the JSON at {signing.DIRECTORY_PATH}, as {signing.DIRECTORY_TYPE}")
    return 0
