params: {base: }
start: "{base}/category/1"
limits: {rate: 0}
scope: {deny: ["*/logout*"]}
request:
  headers: {Authorization: "Bearer {secret.token}"}
login:
  steps:
    - {url: "{base}/login", save: {csrf: "css meta[name=csrf]:[content]"}}
    - {submit: "css form#login", form: {user: me, password: "{secret.password}", csrf: "{csrf}"}}
  ok: css a.logout
  expired: {status: [401], url: "*/login*"}
rules:
  - match: "*/category/*"
    when: css .listing
    next: css a.next:[href]
    follow: {steps: "css h3 a:[href]", rule: book, carry: {category: "css h1:text"}}
  - name: book
    table: books
    key: [upc]
    fields:
      category: var category
      title: {first_of: [[jsonld, "jpath ..name"], "css h1:text"], default: ""}
      rating: {steps: ["css p.stars:[class]", "regS / / 1"], map: {One: 1, Two: 2}}
      added: {steps: "css time:text", type: datetime, format: "%d.%m.%Y", tz: Europe/Berlin}
      price: {steps: "css .price:text", type: float}
      stock: {from: "css a.stock:[href]", flatten: true, fields: {upc: "css td:first:text"}}
locale: de-DE
schedule: {cron: "0 6 1 1 *", tz: UTC}
changes: {watch: [price], removed: gone}
meta: [_fetched_at, _run]
output:
  - {to: "{secret.database}", table: books, mode: upsert}
  - {to: "{secret.database}", table: books, as: book_events, mode: append, changes: true}
