"""One SQLite file per site. schema.sql describes it."""
