"""Search Console's Performance and Page indexing exports, in any language."""
