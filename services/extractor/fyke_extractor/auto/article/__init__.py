"""`auto: article`: a page's main content, with its title, author and date."""

from fyke_extractor.auto.article.reader import read

__all__ = ["read"]
