"""The rolling crawl: spend a night's `crawl.budget` where the site is likeliest to have changed, and carry the rest."""
