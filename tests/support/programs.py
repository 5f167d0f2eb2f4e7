"""Programs and data that a newcomer may lack. Under CI, their absence is a failure."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.server import free_port, wait_for_port


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
    return found


def program(name):
    return require(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"), name)


def debian_docs(package):
    folder = Path("/usr/share/doc") / package / "html"
    return require(folder.is_dir() and folder, f"Debian's package for {folder}")


def corpora():
    if not os.environ.get("NIGHTMAP_CORPORA"):
        pytest.skip("NIGHTMAP_CORPORA is not set")
    return Path(os.environ["NIGHTMAP_CORPORA"])


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            wait_for_port(port)
            yield process
        finally:
            process.terminate()


@contextmanager
def nginx(server, http=""):
    """Yield the URL of an nginx with this server block, and its folder, which holds access.log."""
    binary, port = program("nginx"), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        temporary = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(
            f"""daemon off; pid nginx.pid; error_log error.log; events {{}}
            http {{ types {{ text/html html; text/css css; image/svg+xml svg; text/javascript js; text/plain txt; }}
                    default_type application/octet-stream; {temporary} {http}
                    log_format short '$status $request_method $request_uri'; access_log access.log short;
                    server {{ listen 127.0.0.1:{port}; {server} }} }}"""
        )
        with running([binary, "-p", name, "-c", "nginx.conf", "-e", "error.log"], port):
            yield f"http://127.0.0.1:{port}/", folder


@contextmanager
def apache(settings):
    """Yield the URL of an Apache with mod_rewrite and these settings."""
    binary, port = program("apache2"), free_port()
    modules = ("mpm_event", "authz_core", "dir", "mime", "rewrite")
    loads = "".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n" for name in modules)
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "httpd.conf").write_text(
            f"""{loads}ServerName 127.0.0.1\nListen 127.0.0.1:{port}\nUser nobody\nGroup nogroup\nPidFile httpd.pid
            DefaultRuntimeDir .\nErrorLog error.log\nTypesConfig /dev/null\nAddType text/html .html\n{settings}\n"""
        )
        # It ends by signalling its whole process group.
        with running([binary, "-d", name, "-f", "httpd.conf", "-DFOREGROUND"], port, start_new_session=True):
            yield f"http://127.0.0.1:{port}/"
