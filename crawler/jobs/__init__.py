"""Whole commands and the stages that they share. `crawler.nightly` puts the stages in order."""
