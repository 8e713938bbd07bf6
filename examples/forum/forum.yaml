# Every post of a forum that needs a login. When the session ends, the job logs in again.
#
#   FYKE_SECRET_PASSWORD=... fyke run forum.yaml --set base=https://forum.example --set user=me
params:
  base: http://127.0.0.1:8000
  user: reader
start:
  - "{base}/threads"
login:
  steps:
    - url: "{base}/login"
    # The form's own hidden fields, such as its CSRF token, are sent along.
    - submit: "css form#login"
      form: {user: "{user}", password: "{secret.password}"}
  ok: css a.logout
  expired: {status: [401], url: "*/login*"}
scope:
  deny: ["*/logout*"]
rules:
  - follow: css a:[href]
  - match: "*/thread/*"
    table: posts
    each: css article.post
    key: id
    fields:
      id: {steps: "css article:[data-id]", type: int}
      thread: [root, "css h1:text"]
      author: css .author:text
      text: css .body:text
