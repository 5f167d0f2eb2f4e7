"""A body that is byte for byte the one last read needs no parse. Many sites that never answer 304 send such bodies."""

from dataclasses import dataclass

from crawler.core.records import Directive, digest64
from crawler.core.stand_ins import StandIns
from crawler.core.urls import Site
from crawler.crawl.extract.records import Body, Parsed
from crawler.store.tasks import Task


@dataclass(frozen=True)
class SameBodies:
    site: Site
    stand_ins: StandIns
    fresh: bool

    def digest(self, body: Body) -> int:
        """Of all that its facts come from, but for the settings."""
        context = (self.site.key, body.url, body.base_url, body.form.value)
        headers = (body.content_type, body.link_header, body.refresh_header, *body.field_headers)
        return digest64(repr((context, headers)).encode(), body.data)

    def stored(self, task: Task, body_digest: int) -> Parsed | None:
        """The facts of the last visit, if a parse could tell nothing more."""
        before = task.previous
        if self.fresh or not before or not before.is_read_alike or before.visit.body_digest != body_digest:
            return None
        if before.facts.robots & Directive.EXPIRES:  # the same body will mean something else
            return None
        if self.stand_ins.not_found or task.url_id in self.stand_ins.failed_pages:
            return None  # it is then judged by its blocks, which a task does not carry
        return Parsed(before.facts)
