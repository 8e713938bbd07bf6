# The job that made each state-*.tar.gz: two runs on examples/demo/site, with 8.99 made 7.49 between.
name: books
start:
  - http://127.0.0.1:8000/index.html
archive: true
rules:
  - follow: css a[href^=page]:[href]
    each: css li
    key: title
    fields:
      title: css a:text
      price: {from: "css a:[href]", steps: ["css .price:text", 'reg /[\d.]+/'], type: float}
