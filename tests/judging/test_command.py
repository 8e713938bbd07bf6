"""Bad runs under the embedded command, and across kills."""

import queue
import signal

import pytest

from tests.judging.scenes import Scenes
from tests.judging.store import by_key, lines_of
from tests.support.programs import FYKE, running

# A plugin that kills its process once at each of these places, just after a commit.
KILLER = """
import os, pathlib, time
from fyke import v1
from fyke_coordinator.store import finishing

def deadly(name, work, spared):
    calls = []
    def once(*arguments):
        calls.append(1)
        if len(calls) > spared and not (mark := pathlib.Path(name)).exists():
            mark.touch()
            os.kill(os.getpid(), 9)
        time.sleep(finishing._WORK_SECONDS)
        return work(*arguments)
    return once

finishing._WORK_SECONDS = 0.01
for phase in (v1.PHASE_PAGES, v1.PHASE_RUN, v1.PHASE_KEYED):
    finishing._PHASES[phase] = deadly(f"killed-{phase}", finishing._PHASES[phase], 1)
"""


@pytest.fixture
def scenes(fyke, site, tmp_path):
    def command(*arguments, status):
        return fyke(*arguments, status=status, env={"FYKE_WORKERS": "1"})

    return Scenes(command, site, tmp_path)


@pytest.mark.parametrize("scene", ["products", "lists", "removals"])
def test_a_run_that_went_wrong_damages_nothing(scenes, scene):
    getattr(scenes, scene)()


def test_kills_during_the_judging_change_nothing(scenes, tmp_path):
    store = scenes.store
    scenes.write(store.job())
    scenes.run("-o", "extra.jsonl", status=0)
    truth = store.truth()
    scenes.hook.take()
    store.break_pages("p", range(20), "redirect")
    store.break_pages("p", range(20, 40), "words")
    store.prices[50] = 1
    (tmp_path / "killer.py").write_text(KILLER)
    for status in (*[-signal.SIGKILL] * 3, 3):
        summary = scenes.run("-o", "extra.jsonl", "--plugin", "killer.py", status=status).err
        scenes.assert_untouched(truth)
    assert "40 failed (40 suspect)" in summary and "run 2 finished, and is held" in summary
    assert by_key(lines_of(tmp_path / "extra.jsonl")) == truth

    scenes.command("accept", "shop", status=0)
    assert len(lines_of(scenes.file)) == len(lines_of(tmp_path / "extra.jsonl")) == 60
    assert [event["sku"] for event in scenes.hook.take()] == ["S50"]
    assert "not held" in scenes.command("accept", "shop", status=1).err


def test_accepting_survives_a_kill(scenes, tmp_path):
    store, hook = scenes.store, scenes.hook
    store.prices = dict.fromkeys(range(12), 1)
    scenes.write(store.job())
    scenes.run(status=0)
    hook.take()
    store.prices = {1: 1}
    scenes.run(status=3)
    started = queue.SimpleQueue()
    hook.www.default = lambda hit: started.get().kill() or ""
    with running([FYKE, "accept", "shop"], cwd=tmp_path) as process:
        started.put(process)
        assert process.wait(120) == -signal.SIGKILL
    hook.www.default = "ok"
    scenes.command("accept", "shop", status=0)
    assert len(hook.take()) == 11 and by_key(lines_of(scenes.file)) == store.truth()
