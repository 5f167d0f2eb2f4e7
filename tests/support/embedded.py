"""What an HTML report embeds, read without a browser."""

import base64
import gzip
import json

from lxml import etree


class Embedded:
    def __init__(self, job):
        self.page = etree.HTML((job.state / "report.html").read_bytes(), etree.HTMLParser(huge_tree=True))
        self.facts = json.loads(self.page.findtext(".//script[@id='facts']"))

    def table(self, name):
        packed = self.page.findtext(f".//script[@id='table-{name}']")
        fields, *rows = json.loads(gzip.decompress(base64.b64decode(packed, validate=True)))
        return [dict(zip(fields, row, strict=True)) for row in rows]

    def urls(self):
        return {row["id"]: row["url"] for row in self.table("urls") + self.table("more_urls")}

    def verdict(self):
        return " ".join("".join(self.page.find(".//*[@id='verdict']").itertext()).split())
