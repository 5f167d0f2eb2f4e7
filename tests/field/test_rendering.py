"""What only a real browser can show. How a render is judged is tested without one, in crawl/browser/."""

import signal
import time
from contextlib import suppress
from itertools import pairwise

import psutil
import pytest

from tests.support.app import TITLES, api, serve_app
from tests.support.programs import program
from tests.support.server import Reply, in_turn, page, redirect, wait_until


@pytest.fixture(autouse=True)
def chromium():
    program("chromium-headless-shell")


def titles(job):
    return {job.path(url): title for url, title in job.query("SELECT url, title FROM pages WHERE listed")}


def shell(script, inside="", **reply):
    show = "const show = (title) => { document.title = title; app.innerHTML = '<h1>Shown</h1>' };"
    return Reply(f'<title>App</title><div id="app">{inside}</div><script>{show}{script}</script>', **reply)


def javascript(code):
    return Reply(code, type="text/javascript")


def test_a_client_routed_app_gives_its_routes_and_is_read_again_though_its_shell_is_unchanged(site, job):
    serve_app(site)
    site.pages["/plain"] = page(title="Plain", text="Whole without its <script>document.title = 'x'</script> script.")
    first_titles = TITLES | {"/plain": "Plain"}
    job.set(crawl__render="auto", crawl__retries=1, site__start_urls=["/plain"]).run()
    assert titles(job) == first_titles
    assert job.listed() == set(first_titles)
    assert len(site.asked("/seeds")) == 1
    assert len(site.asked("/app.js")) <= 5

    site.pages["/api/seeds-kale.json"] = in_turn(Reply(status=500), api("Curly kale"))
    assert job.run().not_modified == 1
    assert titles(job) == first_titles | {"/seeds/kale": "Curly kale"}
    assert job.lastmods()["/seeds/kale"]


def test_what_a_page_requests_obeys_the_crawls_rules(site, new_site, job):
    other = new_site(host="127.0.0.2")
    other.fallback = Reply("{}", headers={"Access-Control-Allow-Origin": "*"})
    inner = new_site(host="127.0.0.3")
    script = f"""
        for (const url of ["/allowed", "/private", "/to-private", "/to-other", "{other.url}direct"])
            fetch(url).catch(() => 0);
        fetch("/allowed", {{method: "DELETE"}}).catch(() => 0);
        new WebSocket("ws://127.0.0.3:{inner.server_port}/");
        navigator.sendBeacon("{inner.url}");
        new Image().src = "{inner.url}";
        new EventSource("{inner.url}")"""
    prefetch = f'<link rel="prefetch" href="{inner.url}">'
    site.pages = {
        "/": page(text="Some words to read", head=prefetch, body=f"<script>{script}</script>"),
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/to-private": redirect("/private"),
        "/to-other": redirect(other.url + "hop"),
    }
    job.set(crawl__render="always", crawl__auth="u:p", crawl__headers={"X-Token": "t"}).audit()
    assert [request.headers["X-Token"] for request in site.asked("/allowed")] == ["t"]
    assert not site.asked("/private")
    assert other.paths_asked() == {"/direct", "/hop"}
    assert not inner.requests
    assert not any("Authorization" in request.headers for request in other.requests)
    assert not any("X-Token" in request.headers for request in other.requests)

    other.requests.clear()
    job.set(crawl__check_external=False).audit()
    assert not other.requests
    # For a public site, loopback is out of bounds.
    job.set(crawl__check_external=True, site__public_url="https://www.example.com/").audit()
    assert not other.requests


def test_a_script_cannot_make_a_request_that_acts(site, job):
    script = """
        fetch("/api?action=delete&id=1");
        fetch("/data");
        fetch("/logout");
        fetch("/read", {method: "POST", headers: {"X-CSRF-Token": "a"}});
        setTimeout(() => location = "/signout", 100)"""
    site.pages["/"] = page(text="Some words " * 20, body=f"<script>{script}</script>")
    job.set(crawl__render="always", crawl__headers={"Cookie": "session=1"}).audit()
    assert site.paths_asked() == {"/", "/data"}


def test_a_delay_spaces_a_pages_own_requests_too(site, job):
    script = "<script>for (const n of [1, 2]) fetch(location.pathname + '-data' + n)</script>"
    site.pages = {"/": page("/a", body=script), "/a": page(body=script)}
    job.set(crawl__render="always", crawl__delay=0.4).audit()
    assert len(site.requests) >= 7
    assert min(later.at - earlier.at for earlier, later in pairwise(site.requests)) > 0.25


def test_several_pages_render_at_once_within_the_concurrency(site, job):
    script = "Promise.all([1, 2, 3].map((n) => fetch('/data' + location.pathname + n))).then(() => show('ok'))"
    paths = [f"/{n}" for n in range(6)]
    at_once = []

    def slow_data(handler):
        time.sleep(0.2)
        at_once.append(site.in_flight)
        return Reply("{}")

    site.pages = {"/": page(*paths)} | dict.fromkeys(paths, shell(script))
    site.pages |= {f"/data{path}{n}": slow_data for path in paths for n in (1, 2, 3)}
    job.set(crawl__render="auto", crawl__concurrency=3).audit()
    assert max(at_once) > 1
    assert site.most_in_flight <= 3


# It shows as its title what it finds. Then it stores all that it can, and goes on doing so until it is gone.
HOARDER = """(async () => {
    const files = await navigator.storage.getDirectory();
    const found = {
        cookies: document.cookie.length, local: localStorage.length, session: sessionStorage.length,
        databases: (await indexedDB.databases()).length, caches: (await caches.keys()).length,
        workers: (await navigator.serviceWorker.getRegistrations()).length,
        files: (await Array.fromAsync(files.keys())).length, locks: (await navigator.locks.query()).held.length,
        name: window.name, referrer: document.referrer, state: history.state, history: history.length > 2,
    };
    const store = () => {
        document.cookie = "a=1; max-age=999; path=/"; localStorage.a = sessionStorage.a = window.name = "a";
        indexedDB.open("a"); caches.open("a");
    };
    store(); setInterval(store, 5); onpagehide = onunload = store;
    history.pushState("a", ""); history.pushState("b", "");
    navigator.locks.request("a", () => new Promise(() => 0));
    ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/worker.js").catch(() => 0);
    await files.getFileHandle("a", {create: true});
    await fetch("/session");
    show("Found: " + (Object.keys(found).filter((key) => found[key]).join() || "nothing"));
})()"""


@pytest.mark.parametrize("browser", ["chromium-headless-shell", "chromium"])
def test_nothing_of_one_page_reaches_the_next_in_its_tab(site, job, browser):
    processes = []

    def open_session(handler):
        processes.append({one.pid for one in family_of(psutil.Process()) if runs(one, "--type=renderer")})
        return Reply("{}", headers={"Set-Cookie": "session=1; HttpOnly"})

    hoarders = dict.fromkeys(["/a", "/b", "/c"], shell(HOARDER))
    site.pages = hoarders | {
        "/": page(*hoarders, title="Home"),
        "/session": open_session,
        "/worker.js": javascript("onfetch = (event) => event.respondWith(new Response('From the worker'))"),
    }
    job.set(crawl__render="auto", crawl__concurrency=1, crawl__browser=program(browser)).run()
    assert titles(job) == {"/": "Home"} | dict.fromkeys(hoarders, "Found: nothing")
    assert [request.headers["Cookie"] for request in site.asked("/session")] == ["a=1"] * 3
    assert processes[0], "no tab was seen"
    assert processes[-1] <= processes[0], "the tab was not reused"


def test_a_page_asks_for_nothing_more_after_a_429(site, job):
    busy = shell("for (let n = 0; n < 20; n++) fetch('/api')", "Shop")
    site.pages = {"/": page("/busy"), "/busy": busy, "/api": Reply(status=429)}
    job.set(crawl__render="auto", crawl__retries=0).audit()
    assert len(site.asked("/api")) == 1
    assert job.reasons()["/busy"] == "not-rendered"


def test_a_bad_page_costs_that_page_only(site, job):
    click = "Object.assign(document.createElement('a'), {%s}).click()"
    scripts = {
        "/loop": "while (true) {}",
        "/loop-on-leaving": "onpagehide = () => { while (true) {} }",
        "/dialogs": "alert(1); confirm(2); prompt(3); print(); onbeforeunload = () => 'stay'",
        "/windows": "open('/popup');" + click % "href: '/popup', target: '_blank'",
        "/download": click % "href: 'data:,x', download: 'x'",
        "/clock": "setInterval(() => document.title = Date.now(), 20)",
        "/reload": "location.reload()",
        "/sent-on": "location = '/target'",
    }
    site.pages = {path: page(text="Some words here", body=f"<script>{code}</script>") for path, code in scripts.items()}
    site.pages |= {"/": page(*scripts), "/target": page(text="Arrived")}
    job.set(crawl__render="always", crawl__render_timeout=2).run()
    assert job.reasons() == {"/loop": "not-rendered", "/sent-on": "script-redirect"}
    assert "/target" in job.listed()
    assert not site.asked("/popup")


def test_shells_work_as_they_do_in_a_browser_and_what_stops_one_is_named(site, job):
    working = {
        "/module": shell("import('/pkg').then((module) => show(module.text))"),
        "/cookie": shell(
            "document.cookie = 'b=2'; fetch('/data').then(() => show('ok'))", headers={"Set-Cookie": "a=1"}
        ),
        "/interval": shell("const id = setInterval(() => { show('ok'); clearInterval(id) }, 600)"),
        "/frames": shell("requestAnimationFrame(() => requestAnimationFrame(() => show('ok')))"),
        "/in-view": shell("new IntersectionObserver(() => show('ok')).observe(app)"),
        "/spinner": shell("show('ok')", '<img src="data:,"> Loading the application, please wait'),
        "/download": shell("show('ok'); location = '/file.zip'"),
        "/a|b": shell("show('ok')"),
    }
    # Each shows a word, since a blank page would be waited for.
    stopped = {
        "/denied": shell("fetch('/403')", "Shop"),
        "/blocked": shell("fetch('/private').catch(() => 0)", "Shop"),
        "/throws": shell("nothing()", "Shop"),
    }
    add_canonical = """document.head.append(
        document.createElement('div'), Object.assign(document.createElement('link'), {rel: 'canonical', href: '/'}))"""
    site.pages = working | stopped
    site.pages |= {
        "/": page(*working, *stopped, "/canonical", title="ok"),
        "/canonical": shell(f"show('ok'); {add_canonical}"),
        "/data": Reply("{}"),
        "/file.zip": Reply("PK", type="application/zip"),
        "/pkg": redirect("/v1/index.js"),
        "/v1/index.js": javascript('export {text} from "./text.js"'),
        "/v1/text.js": javascript('export const text = "ok"'),
        "/403": Reply(status=403),
        "/robots.txt": "User-agent: *\nDisallow: /private",
    }
    job.set(crawl__render="auto").run()
    assert titles(job) == dict.fromkeys(["/", *working], "ok")
    assert job.reasons()["/canonical"] == "canonicalised"
    assert site.asked("/data")[0].headers["Cookie"] == "a=1; b=2"

    causes = {job.path(one["url"]): one["detail"] for one in job.report()["findings"] if one["rule"] == "no-response"}
    assert causes.keys() == stopped.keys()
    assert "/403, which it needs, gave HTTP 403" in causes["/denied"]
    assert "Disallow: /private" in causes["/blocked"]
    assert "nothing is not defined" in causes["/throws"]


def test_an_error_screen_or_a_spinner_never_takes_a_pages_place_but_an_edit_does(site, job):
    def app(steps):
        views = """
            const oops = () => app.innerHTML = '<h1>Oh</h1>' + 'Da ist etwas schiefgelaufen. '.repeat(4);
            const fill = (text) => app.innerHTML = '<h1>Fine</h1><img src=/i.png><p>' + text;"""
        return shell(views + steps, "<main>Loading…</main>")

    def showing(html):
        return shell(f"app.innerHTML = `{html}`")

    text = '"' + "Words that are the page. " * 30 + '"'
    breaking = {
        "/logs": app("import('/part.js').then((part) => fill(part.text), (error) => { console.error(error); oops() })"),
        "/spins": app("fetch('/spins.json').then((answer) => answer.json()).then((text) => text && fill(text))"),
        "/down": app("fetch('/down.json').then((answer) => answer.json()).then(fill, oops)"),
    }
    # Each of these could be mistaken for a page that is still loading.
    steady = {
        "/late": app(f"setTimeout(() => app.innerHTML = {text}, 2300)"),
        "/upload": showing('<h2>Send a file</h2><p class="file-uploader">Choose'),
        "/dock": showing("<p>Loading dock</p>"),
    }
    site.pages = breaking | steady
    site.pages |= {
        "/": page(*breaking, *steady, "/cut"),
        "/cut": showing("<h1>Concert</h1>" + "word " * 40),
        "/part.js": javascript(f"export const text = {text}"),
        "/spins.json": Reply(text, type="application/json"),
        "/down.json": Reply(text, type="application/json"),
        "/i.png": Reply("x", type="image/png"),
    }
    job.set(crawl__render="auto", crawl__retries=0, gate__max_removed_percent=100, sitemap__grace_days=0).run()
    assert job.listed() == {"/", "/cut", *breaking, *steady}

    site.pages |= {
        "/part.js": javascript("nothing.x"),
        "/spins.json": Reply("0", type="application/json"),
        "/down.json": Reply(status=503),
        "/cut": showing("<h1>Concert</h1>Now sold out"),
    }
    assert job.run().changed == 1
    assert job.reasons() == dict.fromkeys(breaking, "not-rendered") | {"/i.png": "resource"}
    assert not [finding for finding in job.report()["fixed"] if finding["rule"].startswith("image")]


def family_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_chromium(process):
    with suppress(psutil.NoSuchProcess):
        return "chrom" in process.name()
    return False


def runs(process, argument):
    with suppress(psutil.NoSuchProcess):
        return argument in " ".join(process.cmdline())
    return False


def is_driver(process):
    return runs(process, "crawler.crawl.browser.process")


@pytest.mark.parametrize("is_victim", [is_chromium, is_driver])
def test_a_killed_browser_is_replaced(site, job, is_victim):
    serve_app(site)
    with job.set(crawl__render="always").start("run") as process:
        wait_until(lambda: site.asked("/api/home.json"), 60)
        browsers = list(filter(is_victim, family_of(process)))
        assert browsers
        for browser in browsers:
            with suppress(psutil.NoSuchProcess):
                browser.kill()
        assert process.communicate()[1] == ""
    assert process.returncode == 0
    assert titles(job) == TITLES
    assert job.listed() == set(TITLES)
    assert len(site.asked("/seeds")) == 1


def test_no_browser_outlives_a_killed_run(site, job):
    serve_app(site)
    with job.set(crawl__render="auto").start("run") as process:
        wait_until(lambda: site.asked("/api/home.json"), 60)
        family = family_of(process)
        assert any(map(is_chromium, family))
        process.send_signal(signal.SIGKILL)
        process.communicate()
    wait_until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family))


def test_an_apps_build_folder_gives_its_routes_with_the_fallback_that_is_suggested(job):
    script = """const routes = {'/': 'Our moth traps', '/lamps': 'Lamps to buy', '/sheets': 'Sheets to hang'};
        show(routes[location.pathname] || 'Not found');
        app.innerHTML = `<h1>${document.title}</h1><p>${(document.title + ' is what this page says. ').repeat(5)}</p>
            <a href="/lamps">Lamps</a> <a href="/sheets">Sheets</a> <a href="/old">Old</a>`;"""
    job.out.mkdir()
    (job.out / "index.html").write_text(shell(script).body)
    job.set(site__folder=job.out, crawl__render="auto")
    assert 'set site.fallback = "index.html"' in job.run("dry-run", dry_run=True).warnings[-1]
    job.set(site__fallback="index.html").run()
    assert job.listed() == {"/", "/lamps", "/sheets"}
