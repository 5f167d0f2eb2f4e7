"""An S3 object's access control list, and the arguments that ask for it in a PUT."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

_EVERYONE = 'uri="http://acs.amazonaws.com/groups/global/AllUsers"'
_ANY_ACCOUNT = 'uri="http://acs.amazonaws.com/groups/global/AuthenticatedUsers"'
_GRANTEE_FIELDS = {"ID": "id", "URI": "uri", "EmailAddress": "emailAddress"}
# WRITE has no argument, because it means nothing on an object.
_GRANT_ARGUMENTS = {
    "READ": "GrantRead",
    "READ_ACP": "GrantReadACP",
    "WRITE_ACP": "GrantWriteACP",
    "FULL_CONTROL": "GrantFullControl",
}


class Grant(NamedTuple):
    grantee: str  # as an x-amz-grant header spells it
    permission: str


_PUBLIC_READ = Grant(_EVERYONE, "READ")
# Many S3-compatible stores take these names and no list of grants.
_CANNED = {
    frozenset({_PUBLIC_READ}): "public-read",
    frozenset({_PUBLIC_READ, Grant(_EVERYONE, "WRITE")}): "public-read-write",
    frozenset({Grant(_ANY_ACCOUNT, "READ")}): "authenticated-read",
}


@dataclass(frozen=True)
class Acl:
    grants: frozenset[Grant] = frozenset()  # beyond the owner's full control, which an upload has by default
    owner: str | None = None

    @classmethod
    def from_answer(cls, answer: Mapping[str, Any]) -> Self:
        """Read what GetObjectAcl gave."""
        owner, grants = _spelt(answer.get("Owner", {})), set()
        for grant in answer.get("Grants", []):
            grantee = _spelt(grant.get("Grantee", {}))
            if grantee and grantee != owner:
                grants.add(Grant(grantee, grant["Permission"]))
        return cls(frozenset(grants), owner)

    @property
    def readers(self) -> set[str]:
        return {grant.grantee for grant in self.grants if grant.permission in ("READ", "FULL_CONTROL")}

    @property
    def is_public(self) -> bool:
        return _EVERYONE in self.readers

    def read_only(self) -> "Acl":
        return Acl(frozenset(Grant(reader, "READ") for reader in self.readers), self.owner)

    def without_public(self) -> "Acl":
        """What Block Public Access lets through."""
        named = (grant for grant in self.grants if grant.grantee not in (_EVERYONE, _ANY_ACCOUNT))
        return Acl(frozenset(named), self.owner)

    def arguments(self) -> dict[str, str]:
        if not self.grants:
            return {}  # which also suits a bucket that has ACLs turned off
        if self.grants in _CANNED:
            return {"ACL": _CANNED[self.grants]}
        grants = set(self.grants)
        if self.owner:
            grants.add(Grant(self.owner, "FULL_CONTROL"))  # a list of grants replaces the default one
        arguments = {}
        for permission, argument in _GRANT_ARGUMENTS.items():
            if grantees := sorted(grant.grantee for grant in grants if grant.permission == permission):
                arguments[argument] = ", ".join(grantees)
        return arguments


PRIVATE = Acl()
PUBLIC = Acl(frozenset({_PUBLIC_READ}))


def is_set_in(arguments: Mapping[str, Any]) -> bool:
    return any(key in arguments for key in ("ACL", *_GRANT_ARGUMENTS.values()))


def is_public_in(arguments: Mapping[str, Any]) -> bool:
    if arguments.get("ACL") in ("public-read", "public-read-write"):
        return True
    return any("/groups/global/AllUsers" in arguments.get(key, "") for key in ("GrantRead", "GrantFullControl"))


def _spelt(grantee: Mapping[str, str]) -> str | None:
    for field, word in _GRANTEE_FIELDS.items():
        if grantee.get(field):
            return f'{word}="{grantee[field]}"'
    return None
