"""Bad runs under the embedded command, and across kills."""

import itertools
import queue
import signal

import pytest

from tests.judging.scenes import Scenes
from tests.judging.store import by_key, lines_of
from tests.support.programs import FYKE, running

# A plugin that kills its process between two of the commits that judge and publish a run.
KILLER = """
import itertools, os, time
from fyke_coordinator.store import finishing

steps = itertools.count(1)

def deadly(work):
    def step(transaction):
        if next(steps) == int(os.environ["KILL_AT_STEP"]):
            os.kill(os.getpid(), 9)
        time.sleep(finishing._WORK_SECONDS)
        return work(transaction)
    return step

finishing._WORK_SECONDS = 0.01
for phase in list(finishing._PHASES)[2:]:
    finishing._PHASES[phase] = deadly(finishing._PHASES[phase])
"""


@pytest.fixture
def scenes(fyke, site, tmp_path):
    """With `kills`, each run of a troubled site is killed during its judging, and started again."""
    (tmp_path / "killer.py").write_text(KILLER)
    steps = itertools.cycle([3, 5, 2, 4])

    def command(*arguments, status):
        env = {"FYKE_WORKERS": "1"}
        if made.kills and made.troubled and arguments[0] == "run" and "--start" not in arguments:
            deadly = env | {"KILL_AT_STEP": str(next(steps))}
            fyke(*arguments, "--plugin", "killer.py", status=-signal.SIGKILL, env=deadly)
        return fyke(*arguments, status=status, env=env)

    made = Scenes(command, site, tmp_path)
    made.kills = True
    return made


@pytest.mark.parametrize("scene", ["products", "lists", "removals", "login"])
def test_a_run_that_went_wrong_and_was_killed_damages_nothing(scenes, scene):
    getattr(scenes, scene)()


def test_accepting_writes_the_outputs_that_were_withheld(scenes, tmp_path):
    store, scenes.kills = scenes.store, False
    scenes.write(store.job())
    scenes.run("-o", "extra.jsonl", status=0)
    truth = store.truth()
    scenes.hook.take()
    store.break_pages("p", range(20), "redirect")
    store.break_pages("p", range(20, 40), "words")
    store.prices[50] = 1
    summary = scenes.run("-o", "extra.jsonl", status=3).err
    scenes.assert_untouched(truth)
    assert "40 failed (40 suspect)" in summary and "run 2 finished, and is held" in summary
    assert by_key(lines_of(tmp_path / "extra.jsonl")) == truth

    scenes.command("accept", "shop", status=0)
    assert len(lines_of(scenes.file)) == len(lines_of(tmp_path / "extra.jsonl")) == 60
    assert [event["sku"] for event in scenes.hook.take()] == ["S50"]
    assert "not held" in scenes.command("accept", "shop", status=1).err


def test_accepting_survives_a_kill(scenes, tmp_path):
    store, hook, scenes.kills = scenes.store, scenes.hook, False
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
