"""The extractor: pages and rules in, records, links and failures out."""
