"""Read and replace objects in S3. A PUT resets all that is known of an object, so each one restates it."""

import errno
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from crawler.core.robots import ROBOTS_FILE
from crawler.publish import s3_acl, s3_headers
from crawler.publish.s3_acl import PRIVATE, PUBLIC, Acl
from crawler.publish.s3_headers import Headers

log = logging.getLogger(__name__)

_SITE_PAGES = (ROBOTS_FILE, "index.html", "index.htm")
_SETTING = "publish.storage_options.s3_additional_kwargs"


class Refusal(Enum):
    """A lasting no from the store. An outage is none of these, so it is never a reason to settle for less."""

    DENIED = auto()  # by the credentials' policy, the bucket's, or Block Public Access
    ACLS_OFF = auto()
    UNSUPPORTED = auto()


# An answer with no body, as to a HEAD, has its status for a code.
_REFUSALS = {
    "AccessDenied": Refusal.DENIED,
    "403": Refusal.DENIED,
    "AccessControlListNotSupported": Refusal.ACLS_OFF,
    "NotImplemented": Refusal.UNSUPPORTED,
    "501": Refusal.UNSUPPORTED,
    "MethodNotAllowed": Refusal.UNSUPPORTED,
    "405": Refusal.UNSUPPORTED,
    "InvalidArgument": Refusal.UNSUPPORTED,
    "InvalidRequest": Refusal.UNSUPPORTED,
}
_NOT_FOR_STRANGERS = ("400", "401", "403", "404", "405")  # stores differ in how they turn away an unsigned request


@dataclass(frozen=True)
class Access:
    """What decides who may read the object at `key`."""

    key: str
    acl: Acl
    tags: dict[str, str] | None  # None if the credentials may not read them


@dataclass(frozen=True)
class Upload:
    name: str
    headers: Headers
    access: Access  # of the object that it replaces, or of the page that a new object takes after
    is_new: bool


class S3Objects:
    """Every failure is an OSError or one of botocore's own."""

    def __init__(self, files: Any, open_unsigned: Callable[[], Any], path: str) -> None:
        self._files = files
        self._open_unsigned = open_unsigned
        self._bucket, _, folder = path.partition("/")
        self._prefix = f"{folder}/" if folder else ""
        self._configured: Headers = files.s3_additional_kwargs  # s3fs adds these to every call

    def check(self) -> None:
        self._call("list_objects_v2", Prefix=self._prefix, MaxKeys=1)

    def read(self, name: str) -> bytes | None:
        headers = self._head(self._prefix + name)
        if headers is None:
            return None
        self._files.invalidate_cache()
        try:
            stored = self._files.cat_file(f"{self._bucket}/{self._prefix}{name}")
        except (FileNotFoundError, PermissionError) as error:
            if _code_of(error) == "InvalidObjectState":
                raise OSError(errno.EIO, f"{name} is archived and cannot be read. Restore it or delete it") from None
            raise _unreadable(name) from None
        return s3_headers.decoded(name, stored, headers)

    def plan(self, name: str, content_type: str) -> Upload:
        """Find out what the object must be written with. Nothing is written."""
        key = self._prefix + name
        old = self._head(key)
        headers = s3_headers.for_upload(name, content_type, old or {}, self._configured)
        if old is not None:
            return Upload(name, headers, self._access_to(key), is_new=False)
        if s3_acl.is_set_in(self._configured):
            return Upload(name, headers, Access(key, PRIVATE, {}), is_new=True)
        return Upload(name, headers, self._site_access, is_new=True)

    def put(self, upload: Upload, data: bytes) -> None:
        """Write with as much of the ACL and the tags as the store accepts, unless readers would be shut out."""
        body = s3_headers.encoded(upload.name, data, upload.headers)
        # robots.txt is written apart from the sitemaps, so an error after the fact leaves no swap half done.
        must_stay_public = upload.name == ROBOTS_FILE and not upload.is_new and self._is_public(upload.access.key)
        refusals: dict[Refusal, OSError] = {}
        for acl, tags in self._offers(upload.access, refusals):
            arguments = {**upload.headers, **acl.arguments(), **self._tagging(tags)}
            is_in_doubt = self._may_turn_private(upload, acl, tags, refusals) and self._is_public(upload.access.key)
            try:
                if not is_in_doubt:
                    self._call("put_object", Key=self._prefix + upload.name, Body=body, **arguments)
                elif not self._put_if_public(upload, body, arguments):
                    continue
            except OSError as error:
                refusal = _REFUSALS.get(_code_of(error))
                asks_for_more = acl.grants or tags
                if not refusal or not (asks_for_more or is_in_doubt):
                    raise
                refusals[refusal] = error
                continue
            self._warn_of_losses(upload, acl, tags)
            if must_stay_public and not self._is_public(upload.access.key):
                raise PermissionError(
                    errno.EACCES,
                    f"{ROBOTS_FILE} was written, but is no longer public, so crawlers find no rules. "
                    f'Make it public now, and set ACL = "public-read" or "bucket-owner-full-control" in {_SETTING}',
                )
            return
        raise self._not_written(upload, refusals)

    def _offers(self, access: Access, refusals: dict[Refusal, OSError]) -> Iterator[tuple[Acl, dict[str, str]]]:
        """The ACL and tags to ask for, best first. `refusals` grows as the caller tries them."""
        named = access.acl.without_public()
        if s3_acl.is_set_in(self._configured):
            acls = [PRIVATE]  # S3 refuses a request that has both a canned ACL and grants
        elif access.acl.is_public:
            acls = [access.acl, PUBLIC, named, PRIVATE]
        else:
            acls = [access.acl, named, PRIVATE]
        tried = set()
        for acl in acls:
            if acl.grants in tried:
                continue
            # A named reader may be the CDN that serves the site, and no unsigned request can show its loss.
            loses_reader = not named.readers <= acl.readers and Refusal.ACLS_OFF not in refusals
            if loses_reader and Refusal.DENIED in refusals:
                continue
            tried.add(acl.grants)
            if access.tags:
                yield acl, access.tags
            yield acl, {}  # AccessDenied does not say whether it means the ACL or the tags

    def _may_turn_private(
        self, upload: Upload, acl: Acl, tags: dict[str, str], refusals: dict[Refusal, OSError]
    ) -> bool:
        if acl.is_public or s3_acl.is_public_in(self._configured):
            return False
        if s3_acl.is_set_in(self._configured) and upload.name != ROBOTS_FILE:
            return False  # the owner has said who may read nightmap's own files
        loses_grant = upload.access.acl.is_public and Refusal.ACLS_OFF not in refusals
        return loses_grant or tags != upload.access.tags

    def _put_if_public(self, upload: Upload, body: bytes, arguments: Headers) -> bool:
        """Only a trial can tell whether a bucket policy makes an object public without its ACL or tags."""
        key = self._prefix + upload.name
        if upload.is_new:
            self._call("put_object", Key=key, Body=body, **arguments)
            is_public = False
            try:
                is_public = self._is_public(key)
            finally:
                if not is_public:
                    self._call("delete_object", Key=key)
            return is_public
        # The name begins and ends as the real one does, to match the same wildcards in a policy.
        stem, dot, extensions = upload.name.partition(".")
        trial = f"{self._prefix}{stem}.nightmap-tmp{dot}{extensions}"
        self._call("put_object", Key=trial, Body=b"", **arguments)
        try:
            is_public = self._is_public(trial)
        finally:
            with suppress(OSError):  # it is empty, and the next trial takes the same name
                self._call("delete_object", Key=trial)
        if is_public:
            self._call("put_object", Key=key, Body=body, **arguments)
        return is_public

    def _warn_of_losses(self, upload: Upload, acl: Acl, tags: dict[str, str]) -> None:
        if upload.is_new:
            return
        if upload.access.tags and not tags:
            log.warning("%s lost its tags, which the store refused. Allow s3:PutObjectTagging.", upload.name)
        if not upload.access.acl.without_public().grants <= acl.grants and not s3_acl.is_set_in(self._configured):
            log.warning("%s lost its grants to named accounts, which the store refused.", upload.name)

    def _not_written(self, upload: Upload, refusals: dict[Refusal, OSError]) -> OSError:
        if upload.is_new:
            problem = f"{upload.name} was not published, because it cannot be made as readable as {upload.access.key}"
        else:
            problem = f"{upload.name} was not replaced, because some who can read it now would be shut out"
        if refusals:
            answers = ", ".join(_code_of(error) for error in refusals.values())
            problem += f" (the store answered {answers})"
        if s3_acl.is_set_in(self._configured):
            remedy = f'Remove the ACL from {_SETTING}, or make it "public-read"'
        else:
            remedy = (
                "Allow the credentials s3:PutObject, s3:GetObjectAcl, s3:PutObjectAcl, s3:GetObjectTagging and "
                "s3:PutObjectTagging, or give read access to the whole folder with a bucket policy"
            )
        return PermissionError(errno.EACCES, f"{problem}. {remedy}")

    def _tagging(self, tags: dict[str, str]) -> dict[str, str]:
        if not tags:
            return {}
        configured = dict(parse_qsl(self._configured.get("Tagging", ""), keep_blank_values=True))
        return {"Tagging": urlencode(tags | configured, quote_via=quote)}

    @cached_property
    def _site_access(self) -> Access:
        """What a new object is given: the read grants of the site's own pages."""
        names = self._prefix.split("/")[:-1]
        for depth in range(len(names), -1, -1):  # the site may begin at any folder above the sitemaps
            folder = "".join(f"{name}/" for name in names[:depth])
            pages = [self._access_to(folder + name) for name in _SITE_PAGES if self._is_visible(folder + name)]
            if not pages:
                continue
            page = next((page for page in pages if page.acl.readers), pages[0])
            # Tags also drive billing and expiry, so they are copied only where a policy may need them.
            tags = {} if page.acl.is_public else page.tags
            return replace(page, acl=page.acl.read_only(), tags=tags)
        return Access(self._prefix, PRIVATE, {})

    def _is_visible(self, key: str) -> bool:
        try:
            self._call("head_object", Key=key)
        except FileNotFoundError:
            return False
        except OSError as error:
            if _code_of(error) not in _NOT_FOR_STRANGERS:
                raise
            return self._is_public(key)  # the credentials may reach no further than publish.dir
        return True

    def _access_to(self, key: str) -> Access:
        answer = self._ask("get_object_acl", key)
        if not isinstance(answer, Refusal):
            acl = Acl.from_answer(answer)
        elif answer is not Refusal.ACLS_OFF and self._is_public(key):
            acl = PUBLIC
        else:
            acl = PRIVATE
        answer = self._ask("get_object_tagging", key)
        if answer is Refusal.DENIED:
            return Access(key, acl, None)
        if isinstance(answer, Refusal):
            return Access(key, acl, {})  # a store without tags has none to lose
        return Access(key, acl, {tag["Key"]: tag["Value"] for tag in answer.get("TagSet", [])})

    def _ask(self, operation: str, key: str) -> Headers | Refusal:
        try:
            return self._call(operation, Key=key)
        except OSError as error:
            if refusal := _REFUSALS.get(_code_of(error)):
                return refusal
            raise

    def _head(self, key: str) -> Headers | None:
        """None if there is no such object. Stores answer 403 for some that are absent and 404 for some that are not."""
        try:
            return self._call("head_object", Key=key)
        except (FileNotFoundError, PermissionError) as error:
            seems_absent = isinstance(error, FileNotFoundError)
        try:
            listed = self._call("list_objects_v2", Prefix=key, MaxKeys=1).get("Contents", [])
        except PermissionError:
            if seems_absent:
                return None
            raise
        if any(item["Key"] == key for item in listed):
            raise _unreadable(key.removeprefix(self._prefix))
        return None

    def _is_public(self, key: str) -> bool:
        try:
            self._unsigned.call_s3("head_object", Bucket=self._bucket, Key=key)
        except OSError as error:
            if _code_of(error) in _NOT_FOR_STRANGERS:
                return False
            raise OSError(errno.EIO, f"there is no telling whether {key} is public ({error}). Try again") from None
        return True

    @cached_property
    def _unsigned(self) -> Any:
        return self._open_unsigned()

    def _call(self, operation: str, **arguments: Any) -> Headers:
        """s3fs's own pipe_file is avoided: it splits a large upload, and passes on only some of the arguments."""
        answer: Headers = self._files.call_s3(operation, Bucket=self._bucket, **arguments)
        return answer


def _code_of(error: OSError) -> str:
    """S3's code for an error. s3fs keeps botocore's exception as the cause of its own."""
    answer = getattr(error.__cause__, "response", None) or {}
    return str(answer.get("Error", {}).get("Code", ""))


def _unreadable(name: str) -> OSError:
    return PermissionError(errno.EACCES, f"{name} exists but cannot be read. Allow the credentials s3:GetObject on it")
