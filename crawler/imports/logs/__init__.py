"""Count what known crawlers asked for, from access logs. Start reading at `job.py`."""
