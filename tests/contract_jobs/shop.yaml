name: shop
params:
  base: http://127.0.0.1:8000
start:
  - "{base}/index.html"
  - url: "{base}/archive/{day}?page={n}"
    vars:
      day: {start: 2022-06-01, end: 2022-06-02, format: "%Y%m%d"}
      n: {start: 1, end: 2}
  - sitemap: "{base}/sitemap.xml"
limits: {per_host: 1, rate: 0, depth: 2, pages: 100, connections: 500}
scope: {hosts: [127.0.0.2], deny: ["*/cart*"], drop_params: [utm_*]}
prefer: ["*/about*"]
retry: {attempts: 2, when: ["css #captcha"]}
tolerate: {failed: 10%}
archive: true
rules:
  - follow: css a:[href]
  - match: "*/p/*"
    table: products
    key: sku
    fields:
      title: css h1:text
      sku: css div.product:[data-sku]
      price:
        steps:
          - css p.price:text
          - reg /[\d.]+/
        type: float
        required: true
      tags: {steps: "css ul.tags li:text", many: true}
  - match: /\/c\/\d+$/
    table: listings
    each: css article.card
    fields:
      title: css h3:text
      detail:
        from: css h3 a:[href]
        fields: {brand: "css td.brand:text"}
