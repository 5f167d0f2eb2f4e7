"""Real database servers, started from Debian's packages in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from tests.support.programs import program, require, running
from tests.support.server import free_port, wait_until

PASSWORD = "s3cret-pw"


def execute(url, *statements):
    engine = sa.create_engine(
        url.replace("mariadb:", "mariadb+pymysql:").replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool
    )
    with engine.begin() as connection:
        for statement in statements:
            sql, *rows = (statement,) if isinstance(statement, str) else statement
            result = connection.execute(sa.text(sql), *rows)
        return result.all() if result.returns_rows else None


def _wait_for(url):
    def answers():
        with suppress(sa.exc.OperationalError):
            return execute(url, "SELECT 1")

    wait_until(answers, 60)


@contextmanager
def _folder(user):
    """Neither server runs as root."""
    with tempfile.TemporaryDirectory() as name:
        if os.geteuid() == 0:
            shutil.chown(name, user)
        yield Path(name), {"cwd": name, "user": user if os.geteuid() == 0 else None}


@contextmanager
def postgresql():
    binaries = require(max(Path("/usr/lib/postgresql").glob("*/bin"), default=None), "PostgreSQL")
    port = free_port()
    with _folder("postgres") as (folder, options):
        (folder / "password").write_text(PASSWORD)
        initdb = [
            binaries / "initdb",
            "-D",
            "data",
            "-U",
            "shop",
            "--pwfile",
            "password",
            "-A",
            "md5",
            "-E",
            "UTF8",
            "-N",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        server = [binaries / "postgres", "-D", "data", "-p", str(port), "-k", folder, "-h", "127.0.0.1", "-F"]
        with running(server, port, **options):
            _wait_for(url := f"postgresql://shop:{PASSWORD}@127.0.0.1:{port}/postgres")
            yield url


@contextmanager
def mariadb():
    install, server, port = program("mariadb-install-db"), program("mariadbd"), free_port()
    with _folder("mysql") as (folder, options):
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        subprocess.run([install, *common, "--skip-test-db"], check=True, capture_output=True, **options)
        (folder / "init.sql").write_text(
            "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO shop@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        where = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/s", "--skip-name-resolve"]
        with running(
            [server, *common, *where, f"--init-file={folder}/init.sql", "--default-time-zone=+02:00"], port, **options
        ):
            _wait_for(url := f"mariadb://shop:{PASSWORD}@127.0.0.1:{port}/shop")
            yield url


def fill(url, table, count, start=0):
    rows = [{"id": n, "slug": f"{table}-{n}"} for n in range(start, start + count)]
    create = f"CREATE TABLE IF NOT EXISTS {table} (id INTEGER PRIMARY KEY, slug VARCHAR(60))"
    execute(url, create, (f"INSERT INTO {table} VALUES (:id, :slug)", rows))
    return [f"/p/{row['slug']}" for row in rows]


def source(url, table, **more):
    return {"name": table, "database": url, "query": f"SELECT * FROM {table}", "key": "id", "loc": "/p/{slug}", **more}
