"""Build the site that this folder's jobs read. Run `npm ci` here first.

python make_site.py site
python -m http.server -b 127.0.0.1 -d site
"""

import json
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = (
    "jquery/dist/jquery.min.js",
    "datatables.net/js/dataTables.min.js",
    "infinite-scroll/dist/infinite-scroll.pkgd.min.js",
    "vanilla-cookieconsent/dist/cookieconsent.umd.js",
    "vanilla-cookieconsent/dist/cookieconsent.css",
    "docsify/dist/docsify.min.js",
)


def build(site: Path) -> None:
    shutil.copytree(HERE / "pages", site, dirs_exist_ok=True)
    for folder in ("lib", "api", "manual"):
        (site / folder).mkdir(exist_ok=True)
    for library in LIBRARIES:
        shutil.copy(HERE / "node_modules" / library, site / "lib")
    items = [{"id": number, "name": f"Item {number}"} for number in range(1, 201)]
    (site / "api/all.json").write_text(json.dumps({"items": items}))
    sidebar = ""
    for page in range(1, 11):
        part = items[page * 20 - 20 : page * 20]
        (site / f"api/{page}.json").write_text(json.dumps({"items": part}))
        (site / f"manual/page{page}.md").write_text(f"# Chapter {page}\n\nText of part {page}.\n")
        sidebar += f"- [Chapter {page}](page{page}.md)\n"
    (site / "manual/_sidebar.md").write_text(sidebar)
    (site / "manual/README.md").write_text("# Home\n")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
