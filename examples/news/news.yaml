# A site's articles as Markdown, found through its feed and its sitemaps. A later run asks only
# for those that are new or updated, and keeps the rest.
#
#   fyke run news.yaml --set base=https://news.example -o articles.jsonl
params:
  base: http://127.0.0.1:8000
start:
  - {feed: "{base}/feed.xml", since: last_run}
  # A site's address stands for the sitemaps that its robots.txt names.
  - {sitemap: "{base}", since: last_run}
rules:
  - when: css article
    table: articles
    fields:
      # A feed's entry hands its title and date down to the page.
      title: {first_of: [var title, "css h1:text"]}
      published: {first_of: [var date, "css time:[datetime]"], type: datetime}
      markdown: {steps: [article, markdown], required: true}
