# The name, purpose and synopsis of each SQL command in the PostgreSQL manual.
# Debian's postgresql-doc package holds a copy to try it on:
#   python -m http.server -b 127.0.0.1 -d /usr/share/doc/postgresql-doc-15/html &
#   fyke run examples/postgres-commands.yaml -o commands.jsonl
name: postgres-commands
params:
  base: http://127.0.0.1:8000
start:
  - "{base}/sql-commands.html"
limits: {rate: 0}
rules:
  - match: "*/sql-commands.html"
    follow: {steps: "css dl.toc .refentrytitle a:[href]", rule: command}
  - name: command
    table: commands
    key: name
    fields:
      name: {steps: "css .refnamediv .refentrytitle:text", required: true}
      purpose:
        - css .refnamediv p:text
        - match /— (.+)/
      # :text would fold the lines into one.
      synopsis:
        - css .refsynopsisdiv pre.synopsis
        - xpath string(.)
        - join "\n"
        - ex /^\s+|\s+$/
