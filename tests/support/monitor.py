"""The far end of alerts: a webhook on loopback, and the metrics file as a collector reads it."""

import json

from tests.support.server import Reply


class Webhook:
    """Keeps the text of each message that it takes, and refuses one of more than `limit` characters."""

    def __init__(self, server, limit=10**6):
        self.server, self.limit, self.texts = server, limit, []
        self.address = f"127.0.0.1:{server.server_port}"
        self.url = f"json://{self.address}/hook"
        server.fallback = self._take

    def _take(self, handler):
        sent = json.loads(handler.body)
        text = "\n".join(sent[key] for key in ("title", "message", "text") if sent.get(key))
        if len(text) > self.limit:
            return Reply(status=400)
        self.texts.append(text)
        return "{}"

    def headlines(self):
        return [text.splitlines()[0].rpartition(": ")[2] for text in self.texts]


def gauge(path, name):
    [line] = [line for line in path.read_text().splitlines() if line.startswith(f"nightmap_{name}{{")]
    return float(line.rpartition(" ")[2])
