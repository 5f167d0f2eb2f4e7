import signal
from contextlib import suppress
from itertools import pairwise

import psutil
import pytest

from tests.support.app import TITLES, api, serve_app
from tests.support.programs import program
from tests.support.server import Reply, in_turn, page, redirect, wait_until


@pytest.fixture(autouse=True)
def chromium():
    program("chromium")


def titles(job):
    return {job.path(url): title for url, title in job.query("SELECT url, title FROM pages WHERE listed")}


@pytest.mark.parametrize("mode", ["always", "auto"])
def test_a_client_routed_app_gives_all_its_routes_with_their_own_titles(site, job, mode):
    serve_app(site)
    job.set(crawl__render=mode).command("run")
    assert titles(job) == TITLES and job.listed() == set(TITLES)
    assert len(site.asked("/seeds")) == 1 and len(site.asked("/app.js")) <= 5


def test_without_rendering_there_is_a_hint(site, job):
    serve_app(site)
    assert 'crawl.render = "auto"' in job.run().warnings[0]
    assert "needs-javascript" in {finding["rule"] for finding in job.report()["findings"]}


def test_a_shell_is_not_skipped_on_304_and_a_failing_api_is_a_temporary_failure(site, job):
    serve_app(site)
    site.pages["/about"] = page(
        title="Plain", text="A page that is whole without its <script>document.title = 'x'</script> script."
    )
    job.set(crawl__render="auto", crawl__retries=1).run()
    site.pages["/api/seeds.json"] = Reply(status=503)
    site.pages["/api/seeds-kale.json"] = in_turn(Reply(status=500), api("Curly kale"))
    assert job.run().not_modified == 1
    assert titles(job) == {
        "/": "Seed library",
        "/about": "Plain",
        "/seeds/bean": "Runner bean",
        "/seeds/kale": "Curly kale",
    }
    assert job.reasons()["/seeds"] == "not-rendered" and job.lastmods()["/seeds/kale"]


def test_what_a_page_requests_obeys_the_crawls_rules(site, new_site, job):
    other, inner = new_site(host="127.0.0.2"), new_site(host="127.0.0.3")
    other.fallback = Reply("{}", headers={"Access-Control-Allow-Origin": "*"})
    script = f"""for (const url of ["/allowed", "/private", "/to-private", "/to-other", "{other.url}direct"]) fetch(url).catch(() => 0);
        fetch("/allowed", {{method: "DELETE"}}).catch(() => 0); new WebSocket("ws://127.0.0.3:{inner.server_port}/");
        navigator.sendBeacon("{inner.url}"); new Image().src = "{inner.url}"; new EventSource("{inner.url}")"""
    site.pages = {
        "/": page(text="Some words to read", head=f'<link rel="prefetch" href="{inner.url}">', body=f"<script>{script}</script>"),
        "/robots.txt": "User-agent: *\nDisallow: /private", "/to-private": redirect("/private"), "/to-other": redirect(other.url + "hop"),
    }  # fmt: skip
    job.set(crawl__render="always", crawl__auth="u:p", crawl__headers={"X-Token": "t"}).audit()
    assert [request.headers["X-Token"] for request in site.asked("/allowed")] == ["t"] and not site.asked("/private")
    assert other.paths_asked() == {"/direct", "/hop"} and not inner.requests
    assert not any("Authorization" in r.headers or "X-Token" in r.headers for r in other.requests)
    other.requests.clear()
    job.set(crawl__check_external=False).audit()
    job.set(
        crawl__check_external=True, site__public_url="https://www.example.com/"
    ).audit()  # now loopback is out of bounds
    assert not other.requests


def test_a_delay_spaces_a_pages_own_requests_too(site, job):
    script = "<script>for (const n of [1, 2]) fetch(location.pathname + '-data' + n)</script>"
    site.pages = {"/": page("/a", body=script), "/a": page(body=script)}
    job.set(crawl__render="always", crawl__delay=0.4).audit()
    assert len(site.requests) >= 7 and min(b.at - a.at for a, b in pairwise(site.requests)) > 0.25


def test_a_bad_page_costs_that_page_only(site, job):
    scripts = {
        "/loop": "while (true) {}",
        "/dialogs": "alert(1); confirm(2); prompt(3); print(); onbeforeunload = () => 'stay'",
        "/windows": "open('/popup'); Object.assign(document.createElement('a'), {href: '/popup', target: '_blank'}).click()",
        "/download": "Object.assign(document.createElement('a'), {href: 'data:,x', download: 'x'}).click()",
        "/clock": "setInterval(() => document.title = Date.now(), 20)",
        "/reload": "location.reload()",
        "/sent-on": "location = '/target'",
    }
    site.pages = {path: page(text="Some words here", body=f"<script>{code}</script>") for path, code in scripts.items()}
    site.pages |= {"/": page(*scripts), "/target": page(text="Arrived")}
    job.set(crawl__render="always", crawl__render_timeout=4).run()
    assert job.reasons() == {"/loop": "not-rendered", "/sent-on": "script-redirect"}
    assert "/target" in job.listed() and not site.asked("/popup")


def shell(script, inside="", **reply):
    show = "const show = (text) => app.innerHTML = `<h1>Shown</h1>`.repeat(!!(document.title = text));"
    return Reply(f'<title>App</title><div id="app">{inside}</div><script>{show}{script}</script>', **reply)


def test_a_shell_that_stays_empty_is_not_listed_and_the_cause_is_named(site, new_site, job):
    other = new_site(host="127.0.0.2")
    other.fallback = Reply(status=503)
    causes = {
        "/denied": ("fetch('/403')", "/403, which it needs, gave HTTP 403"),
        "/outside": (f"fetch('{other.url}x')", "gave HTTP 503"),
        "/blocked": ("fetch('/private')", "Disallow: /private"),
        "/throws": ("nothing()", "nothing is not defined"),
        "/blank": ("", "still empty"),
    }
    site.pages = {path: shell(script) for path, (script, _) in causes.items()}
    site.pages |= {"/": page(*causes), "/403": Reply(status=403), "/robots.txt": "User-agent: *\nDisallow: /private"}
    job.set(crawl__render="auto").audit()
    details = {job.path(one["url"]): one["detail"] for one in job.report()["findings"] if one["rule"] == "no-response"}
    assert details.keys() == causes.keys() and all(cause in details[path] for path, (_, cause) in causes.items())


def test_a_missing_script_costs_only_a_page_that_is_empty_without_it(site, job):
    fill = "app.innerHTML = '<h1>Contact</h1><p>Write to the library at any time of the year.</p>'"
    gone = '<script src="/gone.js"></script>'
    site.pages = {"/": page("/short", "/empty"), "/short": Reply(shell(fill).body + gone), "/empty": Reply(shell("").body + gone)}  # fmt: skip
    job.set(crawl__render="auto").run()
    assert job.listed() == {"/", "/short"} and job.reasons()["/empty"] == "not-rendered"


def test_a_page_asks_for_nothing_more_after_a_429(site, job):
    site.pages = {"/": page("/busy"), "/busy": shell("for (let n = 0; n < 20; n++) fetch('/api')"), "/api": Reply(status=429)}  # fmt: skip
    job.set(crawl__render="auto", crawl__retries=0).audit()
    assert len(site.asked("/api")) == 1


def test_shells_work_as_they_do_in_a_browser(site, job):
    script = {"type": "text/javascript"}
    shells = {
        "/module": shell("import('/pkg').then((module) => show(module.text))"),
        "/cookie": shell("document.cookie = 'b=2'; fetch('/data').then(() => show('ok'))", headers={"Set-Cookie": "a=1"}),
        "/interval": shell("const id = setInterval(() => { show('ok'); clearInterval(id) }, 600)"),
        "/spinner": shell("show('ok')", '<img src="data:,"> Loading the application, please wait'),
        "/download": shell("show('ok'); location = '/file.zip'"),
        "/a|b": shell("show('ok')"),
    }  # fmt: skip
    site.pages = shells | {
        "/": page(*shells, "/canonical", title="ok"), "/data": Reply("{}"), "/file.zip": Reply("PK", type="application/zip"),
        "/pkg": redirect("/v1/index.js"), "/v1/index.js": Reply('export {text} from "./text.js"', **script),
        "/v1/text.js": Reply('export const text = "ok"', **script),
        "/canonical": shell("""show('ok'); document.head.append(document.createElement('div'),
            Object.assign(document.createElement('link'), {rel: 'canonical', href: '/'}))"""),
    }  # fmt: skip
    job.set(crawl__render="auto").run()
    assert titles(job) == dict.fromkeys(["/", *shells], "ok") and job.reasons()["/canonical"] == "canonicalised"
    assert site.asked("/data")[0].headers["Cookie"] == "a=1; b=2"


def browsers(process):
    return [child for child in psutil.Process(process.pid).children(recursive=True) if "chrom" in child.name()]


def test_a_killed_browser_is_replaced(site, job):
    serve_app(site)
    with job.set(crawl__render="auto").start("run") as process:
        wait_until(lambda: site.asked("/api/seeds.json"), 60)
        for child in browsers(process):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        assert process.communicate()[1] == ""
    assert titles(job) == TITLES


def test_no_browser_outlives_a_killed_run(site, job):
    serve_app(site)
    with job.set(crawl__render="auto").start("run") as process:
        wait_until(lambda: site.asked("/api/seeds.json"), 60)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGKILL)
        process.communicate()
    wait_until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family))


def test_a_missing_browser_is_named_before_the_crawl(site, job):
    done = job.set(crawl__render="auto", crawl__browser="/no/such/browser").command("run", code=2)
    assert "apt-get install chromium" in done.stderr and not site.requests


def test_an_error_screen_or_a_spinner_never_takes_a_pages_place(site, job):
    def app(steps):
        oops = "app.innerHTML = '<h1>Oh</h1>' + 'Da ist etwas schiefgelaufen. '.repeat(words / 4)"
        fill = "(text) => app.innerHTML = '<h1>Fine</h1><img src=/i.png><p>' + text"
        return shell(f"const oops = (words) => {oops}, fill = {fill}; {steps}", "<main>Loading…</main>")

    def data(path, words):
        return app(f"fetch('{path}').then((answer) => answer.json()).then(fill, () => oops({words}))")

    lazy = (
        "import('/' + '{}.js').then((module) => fill(module.text)).catch((error) => (console.error(error), oops(16)))"
    )
    text = '"' + "Words that are the page. " * 30 + '"'
    apps = {"/chunk": app(lazy.format("gone")), "/throws": app(lazy.format("throws")), "/html": data("/html.json", 16)}
    apps |= {"/500": data("/500.json", 60), "/spins": app("fetch('/spins.json').then((a) => a.json()).then((t) => t && fill(t))")}  # fmt: skip
    site.pages = apps | {"/": page(*apps, "/late"), "/late": app(f"setTimeout(() => app.innerHTML = {text}, 2300)")}
    site.pages |= {f"/{name}.js": Reply(f"export const text = {text}", type="text/javascript") for name in ("gone", "throws")}  # fmt: skip
    site.pages |= {f"/{name}.json": Reply(text, type="application/json") for name in ("html", "500", "spins")}
    site.pages["/i.png"] = Reply("x", type="image/png")
    job.set(crawl__render="auto", crawl__retries=0, gate__max_removed_percent=100).run()
    assert job.listed() == {"/", "/late", *apps}
    site.pages |= {"/gone.js": page(), "/html.json": page(), "/500.json": Reply(status=500)}
    site.pages |= {"/throws.js": Reply("nothing.x", type="text/javascript"), "/spins.json": Reply("0", type="application/json")}  # fmt: skip
    assert job.run().changed == 0 and job.reasons() == dict.fromkeys(apps, "not-rendered") | {"/i.png": "resource"}
    assert not [finding for finding in job.report()["fixed"] if finding["rule"].startswith("image")]


def test_short_pages_and_real_edits_are_not_taken_for_failures(site, job):
    def showing(html, more=""):
        return shell(f"app.innerHTML = `{html}`; {more}")

    def partials(*names):
        return showing(
            "", "".join(f"fetch('/{n}').then((a) => a.text()).then((t) => app.innerHTML += t);" for n in names)
        )

    steady = {"/upload": showing('<h2>Send a file</h2><p class="file-uploader">Choose'), "/dock": showing("<p>Loading dock</p>")}  # fmt: skip
    before = {"/cut": showing("<h1>Concert</h1>" + "word " * 40), "/logs": showing("<h1>Hours</h1>" + "open " * 19), "/partial": partials("long")}  # fmt: skip
    after = {"/cut": showing("<h1>Concert</h1>Now sold out"), "/logs": showing("<h1>Hours</h1>" + "shut " * 19, "console.error(Error('x'))"), "/partial": partials("a", "b")}  # fmt: skip
    site.pages = steady | before | {"/": page(*steady, *before), "/long": "<p>" + "long " * 120}
    site.pages |= dict.fromkeys(("/a", "/b"), "<p>" + "short " * 10)
    assert job.set(crawl__render="auto").run().urls == 6
    site.pages |= after
    summary = job.run()
    assert (summary.urls, summary.changed) == (6, 3)


def test_a_script_cannot_make_a_request_that_acts(site, job):
    script = """fetch("/api?action=delete&id=1"); fetch("/data"); fetch("/logout");
        fetch("/read", {method: "POST", headers: {"X-CSRF-Token": "a"}}); setTimeout(() => location = "/signout", 100)"""
    site.pages["/"] = page(text="Some words " * 20, body=f"<script>{script}</script>")
    job.set(crawl__render="always", crawl__headers={"Cookie": "session=1"}).audit()
    assert site.paths_asked() == {"/", "/data"}
