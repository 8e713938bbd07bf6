# The shop's products, in our job file. The same job stands beside it in three more languages.
params:
  base: http://127.0.0.1:8000
start:
  - url: "{base}/c/{category}/1.html"
    vars:
      category: {start: 0, end: 39}
rules:
  - match: "*/c/*"
    follow: css article.card h3 a:[href]
    next: css a.next:[href]
  - match: "*/p/*"
    table: products
    fields:
      title: css h1:text
      price: {steps: ["css p.price:text", 'reg /[\d.]+/'], type: float}
      sku: css div.product:[data-sku]
      stock: {steps: ["css p.stock:text", 'reg /\d+/'], type: int}
      brand: css td.brand:text
      tags: {steps: "css ul.tags li:text", many: true}
