"""Five fields and all links with parsel: parsel_pages.py FILE..."""

import json
import sys
from urllib.parse import urljoin

from parsel import Selector


def read_page(body, url):
    page = Selector(body=body, encoding="utf-8", type="html")
    fields = {
        "title": page.css("title").xpath("normalize-space()").get(),
        "heading": next(filter(None, page.css("h1").xpath("normalize-space()").getall()), None),
        "description": page.css("meta[name=description]::attr(content)").get(),
        "image": page.css("img::attr(src)").get(),
        "language": page.css("html::attr(lang)").get(),
    }
    base = urljoin(url, page.css("base::attr(href)").get(""))
    links = []
    for href in dict.fromkeys(page.css("a::attr(href)").getall()):
        try:
            links += [urljoin(base, href.strip())] if href.strip() else []
        except ValueError:
            continue
    return fields, links


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with open(name, "rb") as file:
            print(json.dumps(read_page(file.read(), "http://site.test/a/")[0]))
