"""A Prometheus text file, for node_exporter's textfile collector."""

import json
import time

from crawler.core.summary import Summary
from crawler.notify.state import State


def text(summary: Summary, state: State) -> str:
    changes = {"added": summary.added, "removed": summary.removed, "changed": summary.changed}
    gauges: dict[str, tuple[str, dict[str, float]]] = {
        "last_publish_timestamp_seconds": (
            "When the sitemap was last published or found up to date.",
            {"": state.published_at},
        ),
        "last_run_timestamp_seconds": ("When the last job ended.", {"": time.time()}),
        "last_run_success": ("0 if the last job failed, was interrupted or was held.", {"": summary.is_well}),
        "last_run_duration_seconds": ("How long the last job took.", {"": summary.duration}),
        "last_run_problems": ("Steps of the last job that failed without stopping it.", {"": len(summary.problems)}),
        "pages_fetched": ("Pages that the last job asked for.", {"": summary.fetched}),
        "urls": ("URLs in the published sitemap.", {"": state.urls}),
        "url_changes": ("How the last job's URLs differed.", {f',change="{name}"': n for name, n in changes.items()}),
        "findings": ("Findings of the last audit.", {f',severity="{name}"': n for name, n in state.findings.items()}),
    }
    lines = []
    for name, (meaning, samples) in gauges.items():
        lines += [f"# HELP nightmap_{name} {meaning}", f"# TYPE nightmap_{name} gauge"]
        lines += [
            f"nightmap_{name}{{site={json.dumps(summary.site)}{labels}}} {value:.12g}"
            for labels, value in samples.items()
        ]
    return "\n".join(lines) + "\n"
