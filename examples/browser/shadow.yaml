# Values inside a shadow root and a frame, which rules read as part of the page.
# make_site.py builds a site to try it on.
name: shadow
params: {base: "http://127.0.0.1:8000"}
start: "{base}/shadow.html"
request: {render: true}
rules:
  - fields:
      name: css h1:text
      price: {steps: "css price-tag .price:text", type: float}
      stock: {steps: [css .stock:text, 'reg /\d+/'], type: int}
