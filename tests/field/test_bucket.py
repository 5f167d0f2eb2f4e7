"""publish.dir in S3, against a local S3-compatible server."""

import gzip
import http.client
import json
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import closing
from datetime import UTC, datetime

import boto3
import httpx
import pytest

from crawler.publish.bucket import BucketFolder
from tests.support.server import Handler, Reply, free_port, wait_for_port

pytestmark = pytest.mark.xdist_group("s3")

RULES = b"User-agent: *\nDisallow: /private/\n"
EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"
SITEMAPS = ("sitemap-1.xml.gz", "sitemap.xml")
DENIED, NOT_IMPLEMENTED, ACLS_OFF = (
    (403, "AccessDenied"),
    (501, "NotImplemented"),
    (400, "AccessControlListNotSupported"),
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("s3") / "log"
    command = [sys.executable, "-u", "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}", log
        finally:
            process.terminate()


@pytest.fixture
def bucket(server, job, monkeypatch):
    endpoint, name = server[0], f"b{uuid.uuid4().hex[:8]}"
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    options = {
        "endpoint_url": endpoint,
        "key": "id",
        "secret": "s3-secret",
        "s3_additional_kwargs": {"ACL": "public-read"},
    }
    job.set(publish__dir=f"s3://{name}/www/", publish__storage_options=options, sitemap__max_entries=10)
    with httpx.Client(base_url=f"{endpoint}/{name}/www", trust_env=False) as client:
        client.put(f"{endpoint}/{name}").raise_for_status()
        yield client


def test_the_same_order_gate_and_rollback_and_only_changed_files(site, job, server, bucket):
    def uploads(*arguments, code=0):
        before = server[1].stat().st_size
        job.command(*arguments, code=code)
        return re.findall(r"PUT /\w+/www/(\S+)", server[1].read_text()[before:])

    site.add_section("/s/", 28)
    assert uploads("run") == ["sitemap-1.xml.gz", "sitemap-2.xml.gz", "sitemap-3.xml.gz", "sitemap.xml", "robots.txt"]
    first = {name: bucket.get(name) for name in ("sitemap-1.xml.gz", "sitemap.xml", "robots.txt")}
    assert [r.headers["Content-Type"].partition(";")[0] for r in first.values()] == [
        "application/gzip",
        "application/xml",
        "text/plain",
    ]
    assert "gzip" not in first["sitemap-1.xml.gz"].headers.get("Content-Encoding", "")
    assert uploads("run") == []
    del site.pages["/s/0"]
    assert uploads("run") == ["sitemap-1.xml.gz", "sitemap.xml"] == uploads("rollback")
    assert all(bucket.get(name).content == response.content for name, response in first.items())
    assert b"s3-secret" not in (job.state / "nightmap.db").read_bytes()
    shutil.rmtree(job.state)
    del site.pages["/s/"]
    assert uploads("run", code=3) == []


def test_a_missing_bucket_is_refused_before_the_crawl(site, job, bucket):
    assert "publish.dir" in job.command("run", "--out", "s3://no-such-bucket/", code=2).stderr
    assert not site.requests


class Proxy(Handler):
    """Passes requests on to moto, except those for which one of the server's `rules` gives a status and a code."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        if refusal := next(filter(None, (rule(self) for rule in self.server.rules)), None):
            status, data = refusal[0], f"<Error><Code>{refusal[1]}</Code><Message>No.</Message></Error>".encode()
            headers = [("Content-Length", len(data))]
        else:
            del self.headers["Expect"]
            with closing(http.client.HTTPConnection(self.server.upstream)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                status, headers, data = reply.status, reply.getheaders(), reply.read()
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer


def reading(what, refusal):
    return lambda request: refusal if request.path.endswith(f"?{what}") else None


def sending(*headers, refusal):
    return lambda request: refusal if any(name.lower().startswith(headers) for name in request.headers) else None


def writing_acls(refusal):
    return sending("x-amz-acl", "x-amz-grant", refusal=refusal)


def asking(methods, name, refusal, signed=True):
    def rule(request):
        if (
            request.command in methods
            and request.path.endswith(name)
            and ("Authorization" in request.headers) == signed
        ):
            return refusal
        return None

    return rule


class Store:
    """A bucket that its owner reaches directly, and nightmap through the proxy. Keys are relative to `www/`."""

    def __init__(self, endpoint, proxy, client):
        self.name, self.endpoint, self.proxy, self.client = f"b{uuid.uuid4().hex[:8]}", endpoint, proxy, client
        self.url, self.options = f"s3://{self.name}/www/", {"endpoint_url": proxy.origin, "key": "id", "secret": "s"}
        client.create_bucket(Bucket=self.name)

    def at(self, name):
        return {"Bucket": self.name, "Key": name[1:] if name.startswith("/") else f"www/{name}"}

    def put(self, name="robots.txt", body=RULES, **arguments):
        self.client.put_object(**self.at(name), Body=body, **arguments)

    def head(self, name="robots.txt"):
        return self.client.head_object(**self.at(name))

    def body(self, name="robots.txt"):
        return self.client.get_object(**self.at(name))["Body"].read()

    def names(self):
        return {item["Key"].removeprefix("www/") for item in self.client.list_objects_v2(Bucket=self.name)["Contents"]}

    def grants(self, name="robots.txt"):
        acl = self.client.get_object_acl(**self.at(name))
        grants = {(g["Grantee"].get("ID") or g["Grantee"]["URI"], g["Permission"]) for g in acl["Grants"]}
        return grants - {(acl["Owner"]["ID"], "FULL_CONTROL")}

    def tags(self, name="robots.txt"):
        return {tag["Key"]: tag["Value"] for tag in self.client.get_object_tagging(**self.at(name))["TagSet"]}

    def anonymous(self, name="robots.txt"):
        return httpx.get(f"{self.endpoint}/{self.name}/www/{name}", trust_env=False)

    def statuses(self, names=("robots.txt", *SITEMAPS)):
        return {self.anonymous(name).status_code for name in names}

    def refuse(self, *rules):
        self.proxy.rules = rules

    def open_by_policy(self, keys="*"):
        allow = {
            "Effect": "Allow",
            "Principal": "*",
            "Action": ["s3:GetObject", "s3:HeadObject"],
            "Resource": f"arn:aws:s3:::{self.name}/{keys}",
        }
        self.client.put_bucket_policy(
            Bucket=self.name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [allow]})
        )

    def public_by_tag(self, request):
        """A rule that stands for a policy with a condition on a tag, which moto does not evaluate."""
        if "Authorization" in request.headers or self.tags(request.path.rpartition("/")[2]).get("public") == "yes":
            return None
        return DENIED

    def write(self, name="robots.txt", data=b"new", **configured):
        folder = BucketFolder(self.url, {**self.options, "s3_additional_kwargs": configured})
        folder.prepare(name, data)
        folder.commit(name)


@pytest.fixture
def store(server, site, new_site, job, monkeypatch):
    """With default settings."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    proxy = new_site()
    proxy.RequestHandlerClass, proxy.upstream, proxy.rules = Proxy, server[0].removeprefix("http://"), ()
    credentials = {"aws_access_key_id": "id", "aws_secret_access_key": "s", "region_name": "us-east-1"}
    with closing(boto3.client("s3", endpoint_url=server[0], **credentials)) as client:
        store = Store(server[0], proxy, client)
        site.add_section("/s/", 8)
        job.set(publish__dir=store.url, publish__storage_options=store.options)
        yield store


def said(done):
    return " ".join((done.stdout + done.stderr).split())


def test_a_public_site_stays_public_through_runs_and_a_rollback(site, job, store):
    site.pages["/indexnow"] = Reply()
    job.set(indexnow__key="a" * 32, indexnow__endpoint=f"{site.url}indexnow")
    store.put(ACL="public-read", CacheControl="max-age=60")
    job.command("run")
    assert store.statuses(["robots.txt", *SITEMAPS, "a" * 32 + ".txt"]) == {200}
    assert store.anonymous().content == RULES + f"Sitemap: {site.url}sitemap.xml\n".encode()
    assert store.anonymous().headers["Cache-Control"] == "max-age=60"
    first = store.body("sitemap.xml")
    store.put("sitemap.xml", first, ACL="public-read", CacheControl="max-age=5")
    del site.pages["/s/0"]
    job.command("run")
    assert store.anonymous("sitemap.xml").content != first
    job.command("rollback")
    assert store.anonymous("sitemap.xml").content == first
    assert store.anonymous("sitemap.xml").headers["Cache-Control"] == "max-age=5"
    assert store.statuses() == {200}
    assert ("PUT", f"/{store.name}/www/robots.txt?acl") not in store.proxy.requests


def test_the_undo_of_a_failed_swap_keeps_the_acl_and_headers(site, job, store):
    store.put(ACL="public-read")
    job.command("run")
    part = store.body(SITEMAPS[0])
    store.put(SITEMAPS[0], part, ACL="public-read", CacheControl="max-age=5")
    del site.pages["/s/0"]
    store.refuse(asking(["PUT"], "/sitemap.xml", DENIED))
    assert "as they were" in said(job.command("run", code=1))
    assert store.anonymous(SITEMAPS[0]).content == part
    assert store.anonymous(SITEMAPS[0]).headers["Cache-Control"] == "max-age=5"


@pytest.mark.parametrize(
    ("acl", "has_policy", "rules"),
    [
        pytest.param(
            "public-read", False, [reading("acl", DENIED), reading("tagging", DENIED)], id="may not read ACLs or tags"
        ),
        pytest.param("public-read", False, [sending("x-amz-tagging", refusal=DENIED)], id="may not write tags"),
        pytest.param("private", True, [writing_acls(ACLS_OFF)], id="ACLs off"),
        pytest.param("private", True, [writing_acls(ACLS_OFF), reading("acl", DENIED)], id="ACLs off and unreadable"),
        pytest.param(
            "private",
            True,
            [writing_acls(NOT_IMPLEMENTED), reading("acl", NOT_IMPLEMENTED), reading("tagging", NOT_IMPLEMENTED)],
            id="not implemented",
        ),
        pytest.param("public-read", True, [writing_acls(DENIED)], id="Block Public Access"),
        pytest.param(
            "private",
            True,
            [writing_acls(DENIED), reading("acl", DENIED), reading("tagging", DENIED)],
            id="least privilege",
        ),
    ],
)
def test_a_store_that_refuses_acls_or_tags_is_published_to_and_stays_public(job, store, acl, has_policy, rules):
    store.put(ACL=acl, Tagging="team=web")
    if has_policy:
        store.open_by_policy()
    store.refuse(*rules)
    job.command("run")
    assert store.statuses() == {200}
    assert b"Sitemap:" in store.anonymous().content
    assert store.names() == {"robots.txt", *SITEMAPS}


@pytest.mark.parametrize("rules", [[], [reading("acl", DENIED)]], ids=["ACL readable", "ACL unreadable"])
def test_a_robots_txt_that_cannot_be_kept_public_is_left_alone_with_a_warning(job, store, rules):
    store.put(ACL="public-read")
    store.open_by_policy("www/sitemap*")
    store.refuse(writing_acls(DENIED), *rules)
    assert "s3:PutObjectAcl" in said(job.command("run", code=None))
    assert store.anonymous().content == RULES
    assert store.statuses() == {200}
    assert store.names() == {"robots.txt", *SITEMAPS}


def test_sitemaps_that_cannot_be_made_public_are_not_published(job, store):
    store.put(ACL="public-read")
    store.refuse(writing_acls(DENIED))
    assert "s3:PutObjectAcl" in said(job.command("run", code=1))
    assert store.names() == {"robots.txt"}


@pytest.mark.parametrize(
    "rule",
    [
        asking(["HEAD", "GET"], "/robots.txt", DENIED),
        asking(["HEAD", "GET"], "/robots.txt", (404, "NoSuchKey")),
        asking(["GET"], "/robots.txt", (404, "NoSuchKey")),
    ],
    ids=["denied", "hidden", "hidden from GET"],
)
def test_an_unreadable_robots_txt_is_not_taken_for_absent(job, store, rule):
    store.put(ACL="public-read")
    store.refuse(rule)
    assert "robots.txt exists but cannot be read" in said(job.command("run", code=None))
    assert store.anonymous().content == RULES


def test_a_gzipped_robots_txt_gains_its_line_once(site, job, store):
    store.put(body=gzip.compress(RULES), ACL="public-read", ContentEncoding="gzip")
    job.command("run")
    job.command("run")
    assert store.anonymous().headers["Content-Encoding"] == "gzip"
    assert store.anonymous().content == RULES + f"Sitemap: {site.url}sitemap.xml\n".encode()


def test_a_foreign_gzipped_sitemap_is_replaced_and_comes_back(job, store):
    foreign = b"<urlset><url><loc>https://example.com/</loc></url></urlset>"
    store.put("sitemap.xml", gzip.compress(foreign), ACL="public-read", ContentEncoding="gzip", ContentType="text/html")
    job.command("run", "--force")
    assert b"Written by nightmap" in store.anonymous("sitemap.xml").content
    assert store.anonymous("sitemap.xml").headers["Content-Type"].startswith("application/xml")
    job.command("rollback")
    assert store.anonymous("sitemap.xml").content == foreign


@pytest.mark.parametrize(
    ("encoding", "body"),
    [("br", b"\x0b\x01\x80abc\x03"), ("gzip", gzip.compress(RULES, mtime=0)[:-9])],
    ids=["brotli", "cut short"],
)
def test_bytes_that_cannot_be_unpacked_are_an_error(store, encoding, body):
    store.put(body=body, ContentEncoding=encoding)
    with pytest.raises(OSError, match="Upload it"):
        BucketFolder(store.url, store.options).read("robots.txt")


def test_a_replaced_object_keeps_its_grants_headers_tags_and_lasting_metadata(store):
    headers = {
        "CacheControl": "max-age=60",
        "ContentType": "text/plain; charset=iso-8859-1",
        "ContentLanguage": "de",
        "ContentDisposition": "inline",
        "Expires": datetime(2040, 1, 1, tzinfo=UTC),
        "StorageClass": "STANDARD_IA",
        "ServerSideEncryption": "aws:kms",
        "SSEKMSKeyId": "a-key",
        "WebsiteRedirectLocation": "/rules.txt",
    }
    lasting = {"owner": "web", "git-sha": "abc", "last-modified-by": "kim", "sitetag": "a"}
    stale = {"md5chksum": "x", "sha256": "x", "mtime": "1", "s3cmd-attrs": "md5:x"}
    grants = {"GrantRead": f'uri="{EVERYONE}"', "GrantWriteACP": 'id="editor"', "GrantReadACP": 'id="auditor"'}
    store.put(**headers, **grants, Metadata=lasting | stale, Tagging="team=a%20b%2Bc&empty=")
    store.write()
    after = store.head()
    assert store.body() == b"new"
    assert {key: after.get(key) for key in headers} == headers
    assert after["Metadata"] == lasting
    assert store.tags() == {"team": "a b+c", "empty": ""}
    assert store.grants() == {(EVERYONE, "READ"), ("editor", "WRITE_ACP"), ("auditor", "READ_ACP")}


@pytest.mark.parametrize(
    ("name", "header", "before", "after"),
    [
        ("sitemap.xml", "ContentType", "text/xml", "text/xml"),
        ("sitemap.xml", "ContentType", "text/xml; charset=utf-16", "application/xml"),
        ("sitemap-1.xml.gz", "ContentType", "text/xml", "application/gzip"),
        ("robots.txt", "ContentType", "binary/octet-stream", "text/plain; charset=utf-8"),
        ("sitemap-1.xml.gz", "ContentEncoding", "gzip", None),
        ("sitemap.xml", "WebsiteRedirectLocation", "/old.xml", None),
    ],
)
def test_a_header_is_kept_only_if_it_suits_the_new_bytes(store, name, header, before, after):
    store.put(name, **{header: before})
    store.write(name)
    assert store.head(name).get(header) == after


@pytest.mark.parametrize(
    ("pages", "status"),
    [
        ({"index.html": "public-read"}, 200),
        ({"/robots.txt": "public-read"}, 200),
        ({"robots.txt": "private", "index.html": "public-read"}, 200),
        ({"index.html": "private", "/index.html": "public-read"}, 403),
        ({}, 403),
    ],
)
def test_a_new_object_is_as_readable_as_the_nearest_page(store, pages, status):
    for name, acl in pages.items():
        store.put(name, ACL=acl)
    store.write("sitemap.xml")
    assert store.statuses(["sitemap.xml"]) == {status}


def test_a_public_page_beyond_the_credentials_reach_still_counts(store):
    store.put("/index.html", ACL="public-read")
    store.refuse(lambda request: DENIED if "Authorization" in request.headers and "www" not in request.path else None)
    store.write("sitemap.xml")
    assert store.statuses(["sitemap.xml"]) == {200}


@pytest.mark.parametrize(
    ("acl", "grants"),
    [
        ({"ACL": "public-read-write"}, {(EVERYONE, "READ")}),
        ({"GrantFullControl": 'id="cdn"', "GrantWriteACP": 'id="admin"'}, {("cdn", "READ")}),
    ],
)
def test_a_new_object_gets_no_write_grant(store, acl, grants):
    store.put(**acl)
    store.write("sitemap.xml")
    assert store.grants("sitemap.xml") == grants


def test_an_archived_object_is_an_error_until_restored_and_is_not_archived_again(store):
    store.put(StorageClass="GLACIER")
    with pytest.raises(OSError, match="Restore it"):
        BucketFolder(store.url, store.options).read("robots.txt")
    store.client.restore_object(**store.at("robots.txt"), RestoreRequest={"Days": 1})
    store.write()
    assert "StorageClass" not in store.head()


def test_several_accounts_keep_one_permission(store):
    # moto reports only the first grantee of a header, so the request itself is looked at.
    store.put(GrantFullControl='id="editor"')
    owner, sent = store.client.get_object_acl(**store.at("robots.txt"))["Owner"]["ID"], []
    store.refuse(lambda request: sent.extend(request.headers.get_all("x-amz-grant-full-control", [])))
    store.write()
    assert sent == [f'id="{owner}", id="editor"']


def test_a_private_object_with_an_unreadable_acl_stays_private(store):
    store.put()
    store.refuse(reading("acl", DENIED))
    store.write()
    assert store.statuses(["robots.txt"]) == {403}


def test_a_public_grant_that_the_bucket_ignores_and_refuses_is_let_go(store):
    store.put(ACL="public-read")
    store.refuse(writing_acls(DENIED), asking(["HEAD"], "", DENIED, signed=False))
    store.write()
    assert store.body() == b"new"


def test_a_store_with_only_canned_acls_keeps_an_object_public(store, caplog):
    store.put(GrantRead=f'uri="{EVERYONE}"', GrantReadACP='id="auditor"')
    store.refuse(sending("x-amz-grant", refusal=NOT_IMPLEMENTED))
    store.write()
    assert store.anonymous().content == b"new"
    assert "lost its grants" in caplog.text


def test_a_named_reader_is_never_shut_out(store):
    store.put(GrantRead='id="cdn"')
    store.refuse(writing_acls(DENIED))
    with pytest.raises(OSError, match="s3:PutObjectAcl"):
        store.write()
    assert store.body() == RULES


def test_an_unanswered_unsigned_request_is_not_taken_for_private(store):
    store.put(ACL="public-read")
    store.options["config_kwargs"] = {"retries": {"max_attempts": 0}}
    store.refuse(reading("acl", DENIED), asking(["HEAD"], "", (500, "InternalError"), signed=False))
    with pytest.raises(OSError, match="no telling"):
        store.write()
    assert store.body() == RULES


def test_a_new_object_takes_the_tags_that_a_policy_may_go_by(store):
    store.put(Tagging="public=yes")
    store.write("sitemap.xml")
    assert store.tags("sitemap.xml") == {"public": "yes"}


@pytest.mark.parametrize(
    "rule", [reading("tagging", DENIED), sending("x-amz-tagging", refusal=DENIED)], ids=["read", "write"]
)
def test_an_object_that_is_public_by_a_tag_is_not_replaced_without_it(store, rule):
    store.put(Tagging="public=yes")
    store.open_by_policy()
    store.refuse(rule, store.public_by_tag)
    with pytest.raises(OSError, match="s3:PutObjectTagging"):
        store.write()
    assert store.body() == RULES


def test_a_robots_txt_that_turns_private_for_an_unforeseen_reason_is_reported(store):
    store.put(ACL="public-read")
    store.refuse(lambda request: DENIED if "Authorization" not in request.headers and store.body() != RULES else None)
    with pytest.raises(OSError, match="no longer public"):
        store.write()


def test_configured_arguments_come_first_and_the_rest_is_kept(store):
    store.put(
        GrantRead='id="cdn"',
        CacheControl="max-age=60",
        ContentLanguage="de",
        Metadata={"a": "1"},
        Tagging="a=1",
        ServerSideEncryption="aws:kms",
        SSEKMSKeyId="a-key",
    )
    store.write(
        ACL="public-read", CacheControl="no-cache", Metadata={"b": "2"}, Tagging="b=2", ServerSideEncryption="AES256"
    )
    after = store.head()
    assert store.grants() == {(EVERYONE, "READ")}
    assert after["CacheControl"] == "no-cache"
    assert after["ContentLanguage"] == "de"
    assert after["ServerSideEncryption"] == "AES256"
    assert after["Metadata"] == {"a": "1", "b": "2"}
    assert store.tags() == {"a": "1", "b": "2"}


def test_a_configured_private_acl_holds_for_sitemaps_but_never_hides_robots_txt(store):
    store.put(ACL="public-read")
    store.write("sitemap.xml", ACL="private")
    assert store.statuses(["sitemap.xml"]) == {403}
    with pytest.raises(OSError, match="s3_additional_kwargs"):
        store.write(ACL="private")
    assert store.anonymous().content == RULES


def test_a_large_object_goes_up_in_one_request_with_its_acl(store):
    store.put("sitemap.xml", ACL="public-read")
    store.write("sitemap.xml", bytes(100 * 2**20))  # the size at which s3fs begins to split an upload
    assert [method for method, _ in store.proxy.requests if method in ("PUT", "POST")] == ["PUT"]
    assert store.grants("sitemap.xml") == {(EVERYONE, "READ")}
