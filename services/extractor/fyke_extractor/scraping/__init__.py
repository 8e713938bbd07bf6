"""The extractor's part of `fyke scrape`: a page's kind, its records, and a job that gives them."""

from fyke_extractor.scraping.page import scrape_page

__all__ = ["scrape_page"]
