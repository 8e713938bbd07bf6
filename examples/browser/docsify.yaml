# A Docsify manual, whose pages are hash routes such as #/page3.
# make_site.py builds a site to try it on.
name: docsify
params: {base: "http://127.0.0.1:8000"}
start: "{base}/docs.html"
request: {render: auto}
rules:
  - follow: css .sidebar-nav a
  - match: "*#/page*"
    fields:
      title: css .markdown-section h1:text
      text: css .markdown-section p:text
