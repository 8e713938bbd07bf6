"""The consoles' sign-ins that were ended before their time."""

from collections.abc import Mapping

from fyke.runtime.db.database import Connection


def unexpired(db: Connection) -> dict[str, int]:
    return dict(db.rows("SELECT id, expires FROM sign_outs WHERE expires > ?", int(db.now())))


def add(db: Connection, ended: Mapping[str, int]) -> None:
    db.execute("DELETE FROM sign_outs WHERE expires <= ?", int(db.now()))
    db.insert("sign_outs (id, expires)", list(ended.items()), "ON CONFLICT (id) DO NOTHING")
