"""The URL generator: templates, lists, sitemaps and feeds."""
