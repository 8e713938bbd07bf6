params:
  base: http://127.0.0.1:8000
start:
  - "{base}/index.html"
rules:
  - follow: css a:[href]
  - match: "*/books/*"
    fields:
      title: css h1:text
      price: {steps: "css .price:text", type: price}
      stock: {steps: ["css .stock:text", 'reg /\d+/'], type: int}
      tags: {steps: "css .tags li:text", many: true}
