"""The client-routed fixture app."""

import json
from pathlib import Path

from tests.support.server import Reply

FOLDER = Path(__file__).parents[2] / "fixtures/app"
TITLES = {
    "/": "Seed library",
    "/about": "About the library",
    "/seeds": "All seeds",
    "/seeds/bean": "Runner bean",
    "/seeds/kale": "Black kale",
}


def api(title, *links):
    return Reply(json.dumps({"title": title, "text": f"All about {title}", "links": links}), type="application/json")


def serve_app(site):
    """The crawl's made-up URLs get a 404, since the app would stay blank for them, and each would be waited for."""
    shell = Reply((FOLDER / "index.html").read_text())
    site.etags = True
    site.fallback = lambda handler: Reply(status=404) if "no-such-page" in handler.path else shell
    site.pages = {"/app.js": Reply((FOLDER / "app.js").read_text(), type="text/javascript"), "/robots.txt": ""}
    for path in FOLDER.glob("api/*"):
        site.pages[f"/api/{path.name}"] = Reply(path.read_text(), type="application/json")
