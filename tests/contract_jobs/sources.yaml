params: {base: }
start:
  - {csv: companies.csv, url: "{website}", carry: {company: "{id}"}, rule: company}
  - {feed: "{base}/rss", since: last_run, rule: news}
  - url: "{base}/search"
    method: POST
    json: {limit: 100, after: null}
    next: {set: {json.after: "jpath meta.cursor"}, while: "jpath meta.has_more"}
  - url: "{base}/echo"
    form: {q: a b}
    request: {user_agent: Tester, cookies: a=1, timeout: 30s, charset: windows-1251}
  - {url: "{base}/echo", method: PUT, body: raw, request: {egress: 127.0.0.1, session: me}}
scope: {per: start}
limits: {rate: 0, per_host: 1, pages_per_start: 2}
tolerate: {empty: [nothing]}
rules:
  - name: company
    follow: {steps: "css a:[href]", rule: company}
    table: companies
    fields: {company: var company}
  - {name: news, table: news, revisit: 7d, fields: {title: var title, date: var date}}
  - {match: "*/search", table: hits, each: jpath hits, fields: {id: jpath id}}
  - {match: "*/echo", table: echoes, fields: {asked: "css p:text"}}
  - {match: "*/nowhere", table: nothing, fields: {title: "css h1:text"}}
