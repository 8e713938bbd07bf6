# The contact addresses of many sites, one for each row of companies.csv.
#
#   fyke run companies.yaml -o contacts.csv
#   fyke export companies --starts          # what became of each row
start:
  - {csv: companies.csv, url: "{website}", carry: {company: "{id}"}}
# Each row has its own site, its own budget, and its id in its records.
scope: {per: start}
limits: {pages_per_start: 50}
prefer: ["*contact*", "*about*"]
# Any list of sites has dead ones.
tolerate: {failed: 20%}
rules:
  - follow: css a:[href]
  - when: css a[href^="mailto:"]
    table: contacts
    each: css a[href^="mailto:"]
    key: [company, email]
    fields:
      company: var company
      email: ["css a:[href]", "reg /mailto:([^?]+)/ 1"]
