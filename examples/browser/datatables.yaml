# Every row of a DataTables table, which shows ten at a time.
# make_site.py builds a site to try it on.
name: datatables
params: {base: "http://127.0.0.1:8000"}
start: "{base}/table.html"
rules:
  - each: "css #staff tbody tr"
    fields:
      id: {steps: "css td:first-child:text", type: int}
      name: css td:last-child:text
    next: {click: .dt-paging-button.next}
