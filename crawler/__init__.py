"""nightmap: crawl a site every night, audit it, and publish its sitemaps only when the change looks safe."""

__version__ = "0.2.0.dev0"
