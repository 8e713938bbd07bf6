params:
  base: http://127.0.0.1:8000
start:
  - "{base}/index.html"
rules:
  - follow: css a:[href]
  - match: "*/books/*"
    key: title
    fields:
      title: css h1:text
      price: {steps: "css .price:text", type: price}
      tags: {steps: "css .tags li:text", many: true}
output:
  - "lake/{job}/{date}-{run}.parquet"
  - "lake/{job}.delta"
