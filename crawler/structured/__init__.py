"""Structured data: the vocabulary, what Google asks of it, and the judgement of a page's items."""
