# Every item of a feed that loads more as it is scrolled.
# make_site.py builds a site to try it on.
name: scroll
params: {base: "http://127.0.0.1:8000"}
start: "{base}/feed.html"
request:
  actions:
    - {scroll: end}
rules:
  - each: css article
    fields:
      id: {steps: "xpath @data-id", type: int}
      name: xpath .//text()
