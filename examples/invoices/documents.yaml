# The PDFs that a page links to, as text and as files, and the rows of a CSV export.
# The password comes from the environment variable FYKE_SECRET_PASSWORD.
name: invoices-documents
params: {base: "http://127.0.0.1:8000", folder: files}
start: ["{base}/documents/", "{base}/export.csv"]
login:
  steps:
    - url: "{base}/admin/login/?next=/admin/"
    - {submit: css form, form: {username: admin, password: "{secret.password}"}}
  ok: "css #logout-form"
scope: {deny: ["*/logout*"]}
rules:
  - match: "*/documents/"
    table: documents
    each: css li
    fields:
      number: css a:text
      text: {from: css a, steps: pdf}
      total: {from: css a, steps: [pdf, 'match /total (\S+)/'], type: decimal}
      file: {steps: css a, download: "{folder}"}
  - match: "*.csv"
    table: export
    each: csv
