# Every invoice of a Django REST API whose tokens last a few seconds.
# The password comes from the environment variable FYKE_SECRET_PASSWORD.
name: invoices-api
params: {base: "http://127.0.0.1:8000"}
start: "{base}/api/invoices/"
login:
  steps:
    - url: "{base}/api/token/"
      json: {username: admin, password: "{secret.password}"}
      save: {token: jpath access}
request:
  headers: {Authorization: "Bearer {login.token}"}
rules:
  - each: jpath results
    key: id
    next: auto
