# Content that appears only once a cookie dialog has been answered.
# make_site.py builds a site to try it on.
name: consent
params: {base: "http://127.0.0.1:8000"}
start: "{base}/consent.html"
request:
  actions:
    # The dialog does not come back once the session has its cookie.
    - {click: "button:contains(Accept all)", optional: true}
rules:
  - each: "css #offers li"
    fields:
      name: xpath .//text()
