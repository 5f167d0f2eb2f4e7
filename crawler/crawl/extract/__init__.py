"""From a response body to facts and links. This runs in worker processes, so it imports little and keeps no state
that a result depends on."""
