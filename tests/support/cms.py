"""Real WordPress and MediaWiki on loopback, started by the scripts in the folder NIGHTMAP_SITES."""

import os
import random
import re
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.support.programs import program


def free_pair_of_ports():
    """WordPress takes the next port for its database. These lie below the ports that the system hands out."""
    while True:
        port = random.randrange(20_000, 32_000, 2)
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + 1)),
        ):
            return port


class Cms:
    script = ""

    def __init__(self, folder):
        self.folder, self.port = folder, free_pair_of_ports()
        self.url = f"http://127.0.0.1:{self.port}/"

    def control(self, *arguments):
        if not os.environ.get("NIGHTMAP_SITES"):
            pytest.skip("NIGHTMAP_SITES is not set")
        program("php")
        command = ["bash", Path(os.environ["NIGHTMAP_SITES"]) / self.script, self.folder, str(self.port), *arguments]
        # A MariaDB that starts deletes the temporary tables that it finds, those of another one too.
        environment = os.environ | {"TMPDIR": str(self.folder)}
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    @classmethod
    @contextmanager
    def started(cls, folder):
        site = cls(folder)
        try:
            site.control()
            yield site
        finally:
            site.control("stop")

    def requests(self):
        """Each request so far, as its status, method and target."""
        return [line.split(" ", 2) for line in (self.folder / "access.log").read_text().splitlines()]

    def allow_all_robots(self):
        (self.folder / "www" / "robots.txt").write_text("User-agent: *\nDisallow:\n")

    def get(self, path, cookie=""):
        return httpx.get(self.url + path, headers={"Cookie": cookie}, trust_env=False, timeout=30)


def cookie_header(client):
    return "; ".join({f"{cookie.name}={cookie.value}": None for cookie in client.cookies.jar})


class WordPress(Cms):
    script = "wordpress.sh"

    def php(self, code):
        return self.control("php", code)

    def log_in(self):
        with httpx.Client(base_url=self.url, trust_env=False, timeout=30) as client:
            client.get("wp-login.php")
            client.post("wp-login.php", data={"log": "admin", "pwd": "admin-pass"})
            return cookie_header(client)

    def is_logged_in(self, cookie):
        return "action=logout" in self.get("", cookie).text

    def contents(self):
        """What its owner would miss. WordPress keeps its own caches among the options."""
        options = "options WHERE option_name NOT LIKE '%transient%' AND option_name != 'cron'"
        queries = ["posts", "comments", "users", "usermeta", "terms", options]
        rows = "".join(f'echo json_encode($wpdb->get_results("SELECT * FROM wp_{q}")), "\\n";' for q in queries)
        return self.php(rows).splitlines()


class MediaWiki(Cms):
    script = "mediawiki.sh"

    def log_in(self):
        with httpx.Client(base_url=self.url, trust_env=False, timeout=30) as client:
            form = client.get(address := "index.php?title=Special:UserLogin").text
            token = re.search(r'name="wpLoginToken"[^>]*value="([^"]*)"', form)[1]
            fields = {"wpName": "Admin", "wpPassword": "admin-pass-12345", "wpLoginToken": token}
            client.post(address, data=fields | {"wploginattempt": "Log in", "authAction": "login"})
            return cookie_header(client)

    def is_logged_in(self, cookie):
        return "Special:UserLogout" in self.get("index.php/Main_Page", cookie).text

    def contents(self):
        queries = [
            "page_title, page_latest FROM page",
            "user_name, user_token FROM user",
            *(f"* FROM {table}" for table in ("revision", "logging", "watchlist", "user_groups", "ipblocks")),
        ]
        with closing(sqlite3.connect(self.folder / "data" / "my_wiki.sqlite")) as db:
            return [db.execute(f"SELECT {query}").fetchall() for query in queries]
