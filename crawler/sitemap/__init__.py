"""The sitemap formats: streams in, streams out. Nothing here touches the network or the store."""
