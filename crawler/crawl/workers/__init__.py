"""Where pages are parsed: in processes of our own, or on a Dask cluster."""
