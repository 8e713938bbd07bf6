# Sets every field of fyke.v1.Job that can stand beside `rules`.
name: books
params:
  base: http://127.0.0.1:8000
  size: 100
start:
  - "{base}/index.html"
  - url: "{base}/archive/{day}?page={n}&sort={sort}&at={at}"
    vars:
      day: {start: 2022-06-01, end: 2022-06-03, period: 12h, format: "%Y%m%d"}
      n: {start: 1, end: 50, step: 2}
      sort: [no, 1.10]
      at: now
  - url: "{base}/list?offset={offset}"
    vars: {offset: {start: 20, step: 20}}
    rule: book
  - sitemap: "{base}/sitemap.xml"
  - {csv: companies.csv, url: "{website}", carry: {company: "{id}"}}
  - {list: urls.txt}
  - {feed: "{base}/rss", since: last_run}
  - url: "{base}/search"
    method: POST
    json: {limit: "{size}", after: null, since: 2022-06-01, exact: no}
    next: {set: {json.after: "jpath meta.cursor"}, while: "jpath meta.has_more"}
  - {url: "{base}/soap", body: "<all/>", content_type: text/xml, request: {session: soap}}
  - url: "{base}/app"
    request:
      render: auto
      capture: "*/api/*"
      actions:
        - {click: "#accept", optional: true}
        - {fill: "input#q", text: "{size}"}
        - {press: Enter}
        - {select: select, value: "100"}
        - {click: .more, repeat: true, limit: 500}
        - {scroll: end, in: .pane, times: 3}
        - {wait: li}
    next: {click: a.next, limit: 50}
limits: {per_host: 8, rate: 0.5, depth: 0, pages: 100000, pages_per_start: 50, connections: 500}
scope:
  hosts: ["*.example.com"]
  allow: ["{base}/*"]
  deny: ["*/logout*", '/\d{4}/']
  drop_params: [utm_*]
  per: start
prefer: ["*/about*"]
robots: false
request:
  headers: {Authorization: "Bearer {secret.token}"}
  user_agent: Example/1.0
  proxy: ["http://127.0.0.1:3128", "socks5://127.0.0.1:1080"]
  egress: 127.0.0.2
  cookies: {a: 1, b: 2}
  auth: {username: me, password: "{secret.password}"}
  sign: {key: "{secret.bot_key}", agent: "https://bot.example"}
  timeout: 1.5
  charset: gbk
  render: false
  wait_for: .ready
  max_body: 2MiB
retry: {attempts: 3, when: ["css #captcha"]}
gone: {when: ["css .no-longer-sold"]}
login:
  steps:
    - {url: "{base}/login", save: {csrf: "css meta[name=csrf]:[content]"}}
    - {submit: "css form#login", form: {user: me, password: "{secret.password}", csrf: "{csrf}"}}
  ok: css a.logout
  expired: {status: [401], url: "*/login*", when: css form.login}
rules:
  - match: "*/category/*"
    when: css .listing                 # a real comment
    group: lists
    each: css li
    fields: {text: {}}
    next: css a.next:[href]
    follow:
      - {steps: "css h3 a:[href]", rule: book, carry: {category: "css h1:text"}}
      - {steps: css li, values: {id: "css :[data-id]"}, url: "/api/{id}"}
    download: {steps: "css a.pdf:[href]", to: files}
  - name: book
    layout_of: product
    best_fit: true
    table: books
    key: [upc]
    revisit: 7d
    next: {link: "css a.more:[href]", fallback: "css a.later:[href]", merge: title}
    fields:
      category: var category
      title: {first_of: [[jsonld, "jpath ..name"], "css h1:text"], default: "", required: true}
      rating: {steps: ["css p.stars:[class]", "regS / / 1"], map: {One: 1, Two: 2}}
      added: {steps: "css time:text", type: datetime, format: "%d.%m.%Y", tz: Europe/Berlin, locale: de-DE}
      price: {steps: "css .price:text", type: price, description: With tax.}
      authors: {steps: "css .author:text", many: true, unwrap_single: true}
      cover: {steps: css img.cover, download: covers}
      id: {steps: "css :[id]", hidden: true}
      stock: {from: "css a.stock:[href]", flatten: true, fields: {upc: "css td:first:text"}}
      reviews:
        from: {url: "/reviews/{id}?page={page}"}
        next: {counter: {name: page, start: 1}}
        each: css .review
        key: text
        fields: {text: "css p:text"}
  - {match: "*/story/*", auto: article, table: stories}
locale: en-US
archive: true
schedule: {cron: "0 6 * * *", tz: UTC}
resume_within: 1h30m
keep_runs: 3
tolerate: {failed: 7%, empty: [books], drift: books.price}
changes: {watch: [price], removed: gone}
meta: [_fetched_at, _run]
output:
  - {to: "{secret.database}", table: books, mode: upsert}
  - {to: "{secret.database}", table: books, as: book_events, mode: append, changes: true}
  - "out/{table}-{size}.csv"
  - {to: "sheets/{table}.csv", bom: true}
tests:
  - page: saved/list.html
    url: "{base}/list"
    rule: book
    table: books
    charset: gbk
    fetched_at: 2027-01-02T15:04:05Z
    count: 20
    expect: [{title: Dune, price: {amount: 19.90}, note: null}]
