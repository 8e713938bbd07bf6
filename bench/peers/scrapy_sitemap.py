"""Scrapy reads the sitemap on standard input: scrapy_sitemap.py SINCE ROUNDS

Prints the CPU seconds, then the URLs changed since then, made safe as a Request would make them.
"""

import sys
import time
from datetime import UTC, datetime

from scrapy.utils.sitemap import Sitemap
from w3lib.url import safe_url_string

body = sys.stdin.buffer.read()
since = datetime.fromisoformat(sys.argv[1]).replace(tzinfo=UTC)
began = time.process_time()
for _ in range(int(sys.argv[2])):
    urls = [
        safe_url_string(entry["loc"])
        for entry in Sitemap(body)
        if datetime.fromisoformat(entry["lastmod"]) >= since
    ]
print(time.process_time() - began, *urls)
