"""Follows a page of the manual as its reader would."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.programs import FYKE, ROOT


class Reader:
    """Works in `folder`. The site at `url` stands in for port 8000, and `server` for port 7700."""

    def __init__(self, folder, url, server="", typed=""):
        self.folder, self.url, self.server, self.typed = folder, url, server, typed

    def text(self, page):
        text = (ROOT / page).read_text().replace("http://127.0.0.1:8000", self.url)
        return text.replace("127.0.0.1:7700", self.server)

    def blocks(self, page, *languages):
        found = re.findall(r"^```(\w*)\n(.*?)^```", self.text(page), re.MULTILINE | re.DOTALL)
        return [(language, code) for language, code in found if language in languages]

    def call(self, *command):
        path = f"{Path(FYKE).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, "PATH": path},
            input=self.typed,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def follow(self, page):
        """Save each file that the page says to save, and give what each `sh` block prints."""
        saved = r"Save (?:this|it)[^`\n]* as `(.*?)`[^\n]*\n\n```\w+\n((?s:.*?))^```"
        for name, content in re.findall(saved, self.text(page), re.MULTILINE):
            (self.folder / name).write_text(content)
        return [self.call("bash", "-ec", code) for _, code in self.blocks(page, "sh")]
