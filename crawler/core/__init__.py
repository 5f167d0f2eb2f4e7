"""What every package shares: URLs, dates, text, files, robots.txt and the record types."""
