"""An export is whole and right, or it fails and leaves the earlier file alone."""

import contextlib
import random
import shutil
import sqlite3
from subprocess import PIPE

from tests.coordinator.conftest import links, page_job
from tests.embedded.test_stored_jobs import write
from tests.support.programs import FYKE, running


def zero_a_sector(path, marker=b"Title 30 "):
    content = bytearray(path.read_bytes())
    at = -1
    while (at := content.find(marker, at + 1)) >= 0:
        start = at // 512 * 512
        content[start : start + 512] = bytes(512)
    path.write_bytes(content)


def statement(sql):
    def apply(path):
        with contextlib.closing(sqlite3.connect(path)) as db, db:
            assert db.execute(sql).rowcount

    return apply


def change_a_digit(path):
    path.write_bytes(path.read_bytes().replace(b"Title 30 ", b"Title 80 "))


def test_damage_to_the_state_never_replaces_a_good_file(fyke, site, tmp_path):
    # Twice, since SQLite may split one of them between two of its pages.
    pages = {f"/{n}": links(title=f"Title {n} " * 2 + "x" * 3000) for n in range(40)}
    www = site({"/": links(*pages, title="home"), **pages})
    write(tmp_path, page_job(www, archive=True))
    fyke("run", "j.json", "-o", "out.jsonl", status=0)
    fyke("export", "j", "--archive", "-o", "out.warc.gz", status=0)
    state, whole = tmp_path / ".fyke/j/coordinator.db", tmp_path / "whole.db"
    shutil.copy(state, whole)
    records, archive = ["-o", "out.jsonl"], ["--archive", "-o", "out.warc.gz"]
    cut = "UPDATE pages SET warc = CAST(substr(warc, 1, 90) || zeroblob(9) AS BLOB)"
    for damage, options in (
        (zero_a_sector, records),
        (change_a_digit, records),
        (statement("DELETE FROM records WHERE id = (SELECT MIN(id) FROM records)"), records),
        (statement("UPDATE runs SET ledger = zeroblob(512)"), records),
        (statement(cut), archive),
    ):
        shutil.copy(whole, state)
        damage(state)
        good = (tmp_path / options[-1]).read_bytes()
        assert "restore it" in fyke("export", "j", *options, status=1).err
        assert (tmp_path / options[-1]).read_bytes() == good
    shutil.copy(whole, state)
    statement("UPDATE results SET result = zeroblob(9)")(state)
    assert len(fyke("run", "j.json", status=0).records) == 41


def test_an_archive_export_fails_if_retention_removes_its_run(fyke, site, tmp_path):
    pages = {f"/{n}": links(title=random.Random(n).randbytes(4000).hex()) for n in range(120)}
    www = site({"/": links(*pages, title="home"), **pages})
    write(tmp_path, page_job(www, archive=True, keep_runs=1))
    fyke("run", "j.json", "-o", "out.jsonl", status=0)
    command = [FYKE, "export", "j", "--archive"]
    with running(command, cwd=tmp_path, stdout=PIPE, stderr=PIPE) as export:
        # The pipe is now full, and holds the export up until it is read.
        export.stdout.read(1000)
        for _ in range(2):
            fyke("run", "j.json", "-o", "out.jsonl", status=0)
        _, said = export.communicate()
    assert (export.returncode, said) == (1, b"fyke: the run has been deleted\n")
