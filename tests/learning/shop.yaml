# The shop, read in every way that a repair has to mend.
name: shop
params:
  base: http://127.0.0.1:8000   # --set base=...
start:
  - "{base}/index.html"
limits: {per_host: 16, rate: 0}
rules:
  - follow: css a.menu-link:[href]

  - match: "*/c/*"
    table: listings
    each: css article.card   # one for each product
    next: css a.next:[href]
    follow: {steps: "css h3 a:[href]", rule: product}
    fields:
      title: css h3:text
      price: {steps: ["css p.card-price:text", 'reg /[\d.]+/'], type: float}
      detail:
        from: css h3 a:[href]
        fields: {brand: "css td.brand:text"}

  - name: product
    table: products
    when: css div.product
    fields:
      title: css h1:text
      price:
        steps:
          - css p.price:text   # with its sign
          - reg /[\d.]+/
        type: float
        required: true
      sku: css div.product:[data-sku]
      stock:
        steps: [css p.stock:text, 'reg /\d+/']
        type: int
      tags: {steps: "css ul.tags li:text", many: true}
      reviews:
        each: css div.review
        fields:
          stars: {steps: "css span.stars:text", type: int}
          text: css p:text
