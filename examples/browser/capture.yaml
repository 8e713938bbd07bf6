# The same feed, read from the JSON that the page asks for.
# make_site.py builds a site to try it on.
name: capture
params: {base: "http://127.0.0.1:8000"}
start: "{base}/feed.html"
request:
  capture: "*/api/*"
  actions:
    - {scroll: end}
rules:
  - each: [captured, jpath items]
    fields:
      id: jpath id
      name: jpath name
