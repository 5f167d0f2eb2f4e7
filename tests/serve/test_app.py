import gzip
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest
import uvicorn
from lxml import etree
from starlette.applications import Starlette
from starlette.routing import Mount

from crawler.api import IterableSource, News, PagedSource, Url, create_app
from crawler.jobs.validate import validate
from tests.support.databases import execute, fill, source
from tests.support.server import free_port, page, wait_for_port, wait_until
from tests.support.sitemaps import urlset


def locs(response):
    assert response.status_code == 200
    data = gzip.decompress(response.content) if response.content[:1] == b"\x1f" else response.content
    return [loc.text for loc in etree.fromstring(data).iter("{*}loc")]


@contextmanager
def command(job, port=None):
    port = port or free_port()
    with (
        job.start("serve", "--port", str(port)) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as client,
    ):
        try:
            wait_for_port(port)
            client.process = psutil.Process(process.pid)
            yield client
        finally:
            process.terminate()
            client.output = "".join(process.communicate())


@contextmanager
def mounted(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/maps"
        server = uvicorn.Server(
            uvicorn.Config(Starlette(routes=[Mount("/maps", app)]), log_level="error", ws="none", loop="asyncio")
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=30, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def shop(job, tmp_path):
    url = f"sqlite:///{tmp_path}/shop.db"
    fill(url, "a", 25)
    fill(url, "b", 12)
    sources = [
        source(url, "a", section="shop", page_size=10, cache_seconds=0),
        source(url, "b", section="shop", key=None, page_size=10),
    ]
    job.set(
        crawl__enabled=False, source=[*sources, {"name": "pages", "urls": ["/", "/about"]}], sitemap__exclude=["/p/a-3"]
    )
    job.set(sitemap__section={"pages": {"file": "pages{n?}.xml"}})
    return url


def test_it_lists_the_same_urls_as_the_files(site, job, shop):
    job.run()
    with command(job) as client:
        children = locs(client.get("/sitemap.xml", headers={"Host": "evil.test"}))
        assert children == [site.url + "pages.xml", *(f"{site.url}sitemap-shop-{n}.xml.gz" for n in range(1, 6))]
        served = [job.path(loc) for child in children for loc in locs(client.get(job.path(child)))]
        assert served == list(job.entries())
        for path in ("/sitemap-shop-6.xml.gz", "/sitemap-shop-0.xml.gz", "/sitemap-shop-01.xml.gz", "/warm", "/x/y"):
            assert client.get(path).status_code == 404

        packed, plain = (
            client.get("/pages.xml", headers={"Accept-Encoding": coding}) for coding in ("gzip", "identity")
        )
        assert packed.headers["Content-Encoding"] == "gzip"
        assert "Content-Encoding" not in plain.headers
        assert packed.content == plain.content
        assert packed.headers["ETag"] != plain.headers["ETag"]
        assert client.get("/pages.xml", headers={"If-None-Match": packed.headers["ETag"]}).status_code == 304
        head = client.head("/pages.xml")
        assert (head.content, head.headers["Content-Length"]) == (b"", packed.headers["Content-Length"])


def test_a_database_that_is_down_gives_the_last_good_copy_or_503(job, shop, tmp_path):
    with command(job) as client:
        before = locs(client.get("/sitemap.xml")), locs(client.get("/sitemap-shop-1.xml.gz"))
        (tmp_path / "shop.db").rename(tmp_path / "away.db")
        assert (locs(client.get("/sitemap.xml")), locs(client.get("/sitemap-shop-1.xml.gz"))) == before
        assert len(locs(client.get("/sitemap-shop-2.xml.gz"))) == 10
        with mounted(create_app(job.settings)) as without_a_copy:
            assert without_a_copy.get("/sitemap-shop-2.xml.gz").status_code == 503
        (tmp_path / "away.db").rename(tmp_path / "shop.db")
        execute(shop, "DELETE FROM a WHERE id = 0")
        assert locs(client.get("/sitemap-shop-1.xml.gz"))[0].endswith("a-1")
    assert "The source a failed" in client.output


def test_mounted_with_an_applications_sources_a_source_is_read_once(site, job):
    asked = []

    def rows(offset, limit):
        asked.append(offset)
        time.sleep(0.2)
        return range(offset, offset + limit)

    fresh = (
        Url(f"/{n}", news=News("N", "en", "2020-01-01" if n % 2 else str(int(time.time())), "T")) for n in range(2_400)
    )
    sources = [
        PagedSource("n", lambda: 30, rows, "/{}".format, page_size=10),
        IterableSource("news", fresh, cache_seconds=0),
    ]
    with mounted(create_app(job.set(publish__url=site.url + "maps").settings, sources)) as client:
        assert locs(client.get("/sitemap.xml"))[-1] == site.url + "maps/sitemap-news-2.xml.gz"
        assert len(locs(client.get("/sitemap-news-2.xml.gz"))) == 200
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda _: locs(client.get("/sitemap-n-3.xml.gz")), range(6)))
    assert asked == [0]
    assert all(answer == answers[0] for answer in answers)


def test_warm(site, new_site, job):
    other = new_site()
    site.pages = {f"/{n}": page() for n in range(4)} | {"/slow": lambda handler: site.closing.wait(20) and page()}
    site.pages |= {
        "/sitemap.xml": urlset(*(f"{site.url}{n}" for n in range(4)), other.url),
        "/slow.xml": urlset(site.url + "slow"),
    }
    with command(job.set(serve__key="k3y-k3y", warm__any_host=True)) as client, ThreadPoolExecutor() as pool:

        def ask(**query):
            return client.get("/warm", params={"key": "k3y-k3y", **query})

        assert [
            ask(key="é").status_code,
            ask(url=other.url).status_code,
            ask(url="file:///etc/passwd").status_code,
            ask(sleep="nan").status_code,
        ] == [403, 400, 400, 400]
        assert not site.requests
        assert ask(**{"from": 1, "to": 3, "sleep": 0.01}).json()["visited_urls"] == [site.url + "1", site.url + "2"]
        assert client.get("/warm", headers={"Authorization": "Bearer k3y-k3y"}).json()["count"] == 4
        slow = pool.submit(ask, url="/slow.xml")
        wait_until(lambda: site.asked("/slow"))
        assert ask().status_code == 409
        site.closing.set()
        assert slow.result().json()["status"] == "ok"
    assert "k3y" not in client.output
    assert not other.requests


def test_a_stalled_source_gives_the_last_good_copy(site, job):
    counts = [lambda: 5, lambda: site.closing.wait(60)]
    with mounted(
        create_app(job.settings, [PagedSource("n", lambda: counts.pop(0)(), lambda *_: range(5), str, cache_seconds=0)])
    ) as client:
        assert len({client.get("/sitemap.xml").content for _ in range(3)}) == 1
        assert not counts


def health(client):
    answer = client.get("/healthz")
    return answer.status_code, answer.json()["sources"]["a"]["status"]


@pytest.mark.parametrize("key", ["id", None])
@pytest.mark.parametrize("mishap", ["DELETE FROM a", "UPDATE a SET slug = NULL"])
def test_an_emptied_table_is_served_for_a_day_and_reported(job, tmp_path, clock, key, mishap):
    url = f"sqlite:///{tmp_path}/shop.db"
    fill(url, "a", 15)
    job.set(source=[source(url, "a", key=key, page_size=10, cache_seconds=0), {"name": "pages", "urls": ["/"]}])
    with mounted(create_app(job.settings)) as client:
        before = locs(client.get("/sitemap.xml")), locs(client.get("/sitemap-a-1.xml.gz"))
        assert health(client) == (200, "ok")
        execute(url, mishap)
        assert (locs(client.get("/sitemap.xml")), locs(client.get("/sitemap-a-1.xml.gz"))) == before
        assert len(locs(client.get("/sitemap-a-2.xml.gz"))) == 5
        assert health(client) == (503, "emptied")
        clock(days=0.9)
        assert locs(client.get("/sitemap.xml")) == before[0]
        clock(days=0.2)
        assert len(locs(client.get("/sitemap.xml"))) == 1
        assert health(client) == (503, "dropped")
        fill(url, "a", 15, start=100)
        assert health(client) == (200, "ok")


def test_an_emptied_table_is_served_whole_though_only_the_index_was_asked_for(job, tmp_path):
    url = f"sqlite:///{tmp_path}/shop.db"
    fill(url, "a", 15)
    job.set(source=[source(url, "a", page_size=10, cache_seconds=0), {"name": "pages", "urls": ["/"]}])
    with mounted(create_app(job.settings)) as client:
        index = locs(client.get("/sitemap.xml"))
        execute(url, "DELETE FROM a")
        assert health(client) == (503, "emptied")
        assert locs(client.get("/sitemap.xml")) == index
        assert [len(locs(client.get(f"/sitemap-a-{number}.xml.gz"))) for number in (1, 2)] == [10, 5]


def test_an_emptied_list_is_kept_but_one_that_never_had_urls_is_no_fault(job):
    paths = ["/a"]
    sources = [IterableSource("a", lambda: paths, cache_seconds=0), IterableSource("b", list, cache_seconds=0)]
    with mounted(create_app(job.settings, sources)) as client:
        assert health(client) == (200, "ok")
        paths.clear()
        assert len(locs(client.get("/sitemap-a-1.xml.gz"))) == 1
        assert client.get("/healthz").json()["sources"]["a"]["kept_until"]


def test_a_table_that_shrinks_is_believed_and_a_database_that_is_down_is_reported(job, shop, tmp_path):
    with mounted(create_app(job.settings)) as client:
        locs(client.get("/sitemap-shop-3.xml.gz"))
        execute(shop, "DELETE FROM a WHERE id > 5")
        assert len(locs(client.get("/sitemap.xml"))) == 4
        assert health(client) == (200, "ok")
        (tmp_path / "shop.db").rename(tmp_path / "away.db")
        assert health(client) == (503, "failing")


def test_validate_passes_though_rows_are_excluded_bad_or_given_twice(job, tmp_path):
    url, port = f"sqlite:///{tmp_path}/shop.db", free_port()
    paths = fill(url, "a", 40)
    execute(url, "UPDATE a SET slug = NULL WHERE id < 5", "UPDATE a SET slug = 'a-5' WHERE id > 34")
    sources = [
        source(url, "a", page_size=5),
        {"name": "again", "urls": [*paths[5:10], "/about", paths[20]], "page_size": 5},
        {"name": "nothing_new", "urls": ["/about"]},
    ]
    job.set(site__url=f"http://127.0.0.1:{port}/", source=sources, sitemap__exclude=["/p/a-1"])
    with command(job, port) as client:
        assert validate(f"http://127.0.0.1:{port}/sitemap.xml", job.settings).faults == []
        served = [job.path(loc) for part in locs(client.get("/sitemap.xml")) for loc in locs(client.get(part))]
    assert sorted(served) == sorted([*paths[5:10], *paths[20:35], "/about"])


def test_a_url_passes_to_the_next_source_that_gives_it(job):
    first = ["/a", "/b"]
    sources = [IterableSource("a", lambda: first, cache_seconds=0), IterableSource("b", ["/b", "/c"])]
    with mounted(create_app(job.settings, sources)) as client:
        assert len(locs(client.get("/sitemap-b-1.xml.gz"))) == 1
        first.remove("/b")
        assert len(locs(client.get("/sitemap-b-1.xml.gz"))) == 2


def test_slow_clients_without_gzip_hold_no_copy_of_the_page(job, tmp_path):
    url = f"sqlite:///{tmp_path}/shop.db"
    fill(url, "a", 50_000)
    job.set(source=[source(url, "a")], sitemap__section={"a": {"file": "a{n?}.xml"}})
    with command(job) as client, ExitStack() as stack:
        assert len(locs(client.get("/a.xml", headers={"Accept-Encoding": "identity"}))) == 50_000
        readers = [stack.enter_context(socket.socket()) for _ in range(200)]
        for reader in readers:
            reader.connect(("127.0.0.1", client.base_url.port))
            reader.sendall(b"GET /a.xml HTTP/1.1\r\nHost: x\r\n\r\n")
        assert {reader.recv(12) for reader in readers} == {b"HTTP/1.1 200"}
        assert client.process.memory_info().rss < 200_000_000
