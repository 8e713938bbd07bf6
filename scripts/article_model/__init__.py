"""Trains the model of fyke.content.article."""
