"""The sites that are crawled, and the servers that offer them on loopback."""
