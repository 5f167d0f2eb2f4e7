"""The same behaviour on SQLite, PostgreSQL and MariaDB."""

import uuid
from itertools import count

import pytest
import sqlalchemy as sa

from tests.support import databases
from tests.support.databases import PASSWORD, execute, fill, source
from tests.support.job import field, parts_in

pytestmark = pytest.mark.xdist_group("databases")


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "mariadb"])
def url(request, tmp_path_factory):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('shop')}/shop.db"
    else:
        with getattr(databases, request.param)() as url:
            yield url


@pytest.fixture
def job(job):
    return job.set(crawl__enabled=False)


@pytest.fixture
def table():
    return f"t{uuid.uuid4().hex[:8]}"


def in_order(job):
    return [[job.path(field(entry, "loc")) for entry in part] for part in parts_in(job.out).values()]


@pytest.fixture(scope="module")
def three_tables(url):
    return [path for name, count in (("a", 12_000), ("b", 3_000), ("c", 24_000)) for path in fill(url, name, count)]


@pytest.mark.parametrize(
    ("max_entries", "width", "key"), [(50_000, 10_000, "id"), (10_000, 777, "id"), (10_000, 3_000, None)]
)
def test_three_tables_roll_on_through_one_sections_files(url, three_tables, job, max_entries, width, key):
    sources = [source(url, name, section="shop", slice_width=width, key=key) for name in "abc"]
    job.set(source=sources, sitemap__max_entries=max_entries).run()
    parts = in_order(job)
    assert list(map(len, parts)) == ([39_000] if max_entries == 50_000 else [10_000, 10_000, 10_000, 9_000])
    assert [path for part in parts for path in part] == three_tables


def test_dates_as_the_database_gives_them(url, job, table):
    zoned = {"s": "TEXT", "p": "TIMESTAMPTZ", "m": "TIMESTAMP"}[url[0]]
    naive = "TIMESTAMP" if url[0] == "p" else "DATETIME"
    local = "2024-01-08 12:00:00" + ("" if url[0] == "m" else "+02:00")  # MariaDB's own zone is +02:00
    execute(
        url,
        f"CREATE TABLE {table} (d DATE, naive {naive}, zoned {zoned}, t TEXT, s BIGINT, ms BIGINT)",
        (
            f"INSERT INTO {table} VALUES ('2024-01-08', :n, :z, :t, 1704708000, 1704708000000)",
            {"n": "2024-01-08 10:00:00", "z": local, "t": "2024-01-08T10:00Z"},
        ),
    )
    query = "SELECT '/{0}' AS loc, {0} AS lastmod FROM {1} WHERE t LIKE '%10:00%'; "
    job.set(
        source=[
            {"name": c, "database": url, "query": query.format(c, table)}
            for c in ("d", "naive", "zoned", "t", "s", "ms")
        ]
    ).run()
    lastmods = job.lastmods()
    assert lastmods.pop("/d") == "2024-01-08"
    assert lastmods.pop("/zoned") in (
        "2024-01-08T10:00:00+00:00",
        "2024-01-08T12:00:00+02:00",
    )
    assert set(lastmods.values()) == {"2024-01-08T10:00:00+00:00"}


def test_a_key_that_repeats_or_is_null_loses_no_row(url, job, table):
    rows = [{"k": None if n % 7 == 0 else "aAbB"[n % 4], "slug": str(n)} for n in range(40)]
    execute(url, f"CREATE TABLE {table} (k VARCHAR(9), slug TEXT)", (f"INSERT INTO {table} VALUES (:k, :slug)", rows))
    summary = job.set(
        source=[source(url, table, key="K", slice_width=3, page_size=4, query=f"SELECT * FROM {table} -- 100% of a:b")]
    ).run()
    assert job.listed() == {f"/p/{n}" for n in range(40)}
    [repeats, nulls] = summary.warnings
    assert "not unique" in repeats
    assert "NULL" in nulls


def test_the_connection_is_read_only(url, job, table):
    fill(url, table, 3)
    summary = job.set(source=[source(url, table, key=None, query=f"DELETE FROM {table} RETURNING slug")]).run("held")
    assert not summary.complete
    assert execute(url, f"SELECT count(*) FROM {table}") == [(3,)]


def test_a_failed_query_or_login_holds_the_run_and_shows_no_password(url, job, table):
    fill(url, table, 3)
    job.set(source=[source(url, table)]).run()
    before = job.files()
    for broken in (source(url, table, query="SELECT nothing FROM nowhere"), source(url + "_missing", table)):
        done = job.set(source=[broken]).command("run", "-v", "--json", code=3)
        assert f"The source {table} failed" in done.stdout
        assert job.files() == before
        stored = b"".join(path.read_bytes() for path in job.state.rglob("*") if path.is_file())
        assert PASSWORD not in done.stdout + done.stderr
        assert PASSWORD.encode() not in stored


def test_a_connection_lost_half_way_holds_the_run(url, job, table):
    if url.startswith("sqlite"):
        query = f"SELECT id, iif(id < 50, slug, json(slug)) AS slug FROM {table}"
    else:
        query = f"SELECT id, CASE WHEN id = 5 THEN NULL ELSE slug END AS slug FROM {table}"
    fill(url, table, 100)

    def cut_the_line(warning):
        if url.startswith("postgresql"):
            execute(
                url,
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE usename = 'shop' AND datname IS NOT NULL AND pid != pg_backend_pid()",
            )
        elif url.startswith("mariadb"):
            for (other,) in execute(
                url, "SELECT id FROM information_schema.processlist WHERE user = 'shop' AND command = 'Sleep'"
            ):
                execute(url, f"KILL {other}")

    summary = job.set(source=[source(url, table, query=query, slice_width=10)]).run(None, on_warning=cut_the_line)
    assert summary.outcome == "held"
    assert not summary.complete
    assert 0 < summary.urls < 99


def test_what_only_one_database_can_do(url, job, table):
    if url.startswith("mariadb"):
        execute(
            url,
            f"CREATE TABLE {table} (id ENUM('z', 'm', 'a'), slug TEXT)",
            f"INSERT INTO {table} VALUES ('z', 1), ('m', 2), ('a', 3)",
        )
        assert "1 of 3 rows" in job.set(source=[source(url, table, slice_width=1)]).run("held").reasons[0]
        assert "failed" in job.set(source=[source(url + "?foo=1", table)]).run("held").reasons[0]
        return
    odd = (
        "'a'::char(6), 'infinity'::timestamp"
        if url.startswith("postgresql")
        else "'a', 0 UNION SELECT 2, CAST(x'e9' AS TEXT), 0"
    )
    query = f"WITH t (id, slug, lastmod) AS (SELECT 1, {odd}) SELECT * FROM t; -- done"
    job.set(source=[source(url, table, query=query)]).run(None)
    assert job.lastmods() == {"/p/a": None}


@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM", "Aria"])
def test_writes_during_the_read_do_not_hold_the_run(url, job, table, engine):
    if url.startswith("mariadb"):
        execute(url, "SET GLOBAL TRANSACTION ISOLATION LEVEL READ COMMITTED")
        execute(url, f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, slug TEXT) ENGINE = {engine}")
    paths = fill(url, table, 50)
    query = f"SELECT id, slug, CASE WHEN id IN (5, 15, 25) THEN 7 END AS priority FROM {table}"
    new_ids = count(-1, -1)

    def write(warning):
        execute(url, f"INSERT INTO {table} VALUES ({next(new_ids)}, 'new')", f"DELETE FROM {table} WHERE id = 2")

    job.set(source=[source(url, table, query=query, slice_width=10)]).run(on_warning=write)
    assert job.listed() == set(paths)


def test_a_slices_last_row_may_be_deleted_under_it(url, job, table):
    if url.startswith("mariadb"):
        execute(url, f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, slug TEXT) ENGINE = MyISAM")
    paths = fill(url, table, 30)

    def delete_before_ties_are_counted(connection, cursor, statement, *_):
        if "count(*)" in statement:
            execute(url, f"DELETE FROM {table} WHERE id = 9")

    sa.event.listen(sa.Engine, "before_cursor_execute", delete_before_ties_are_counted)
    try:
        job.set(source=[source(url, table, slice_width=10)]).run()
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", delete_before_ties_are_counted)
    assert job.listed() >= set(paths) - {paths[9]}


def test_the_server_stops_a_slow_query(url, job, table):
    if url.startswith("sqlite"):
        pytest.skip("it has no server")
    if url.startswith("mariadb"):
        slow = f"SELECT max(md5(seq)) AS slug FROM seq_1_to_9000000000 AS {table}"
        running = "SELECT info FROM information_schema.processlist"
    else:
        slow = f"SELECT pg_sleep(60) AS slug, 1 AS {table}"
        running = "SELECT query FROM pg_stat_activity WHERE state = 'active'"
    job.set(source=[source(url, table, query=slow, key=None, timeout=0.3)]).run("held")
    assert table not in str(execute(url, running))


def test_a_date_with_a_zero_day_costs_only_the_date(url, job, table):
    kind = "DATE" if url.startswith("mariadb") else "TEXT"
    execute(
        url,
        f"CREATE TABLE {table} (id INTEGER, slug TEXT, lastmod {kind})",
        f"INSERT INTO {table} VALUES (1, 'a', '2020-05-00')",
    )
    job.set(source=[source(url, table)]).run()
    assert job.lastmods() == {"/p/a": None}
