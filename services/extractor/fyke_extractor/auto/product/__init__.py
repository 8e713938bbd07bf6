"""`auto: product`: the one product that a page offers."""

from fyke_extractor.auto.product.reader import read

__all__ = ["read"]
