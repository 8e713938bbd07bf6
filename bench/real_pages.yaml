name: real-pages
params:
  base: https://127.0.0.1:8443
  copies: 1
  last: 62
start:
  - url: "{base}/item-{copy}-{page}"
    vars:
      copy: {start: 1, end: "{copies}"}
      page: {start: 0, end: "{last}"}
limits: {per_host: 64, rate: 0}
# The pages link to their own shops. Each link is resolved and counted, and none is requested.
scope: {allow: ['/item-\d+-\d+$/']}
rules:
  - follow: css a:[href]
    fields:
      title: css title:text
      heading: css h1:text
      image: css meta[property="og:image"]:[content]
      price: {steps: [jsonld, "jpath $..offers..price"], type: string}
