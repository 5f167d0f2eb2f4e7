"""The PostgreSQL manual, relaunched with meaningless file names and other titles, and without a tenth of its pages."""

import random
import re

from crawler.config import load
from crawler.core.suggestions import Band
from crawler.core.urls import target_of
from crawler.jobs.compare.sides import SideRequest, open_sides
from crawler.jobs.redirects.suggest import suggest, with_terms
from tests.support.programs import debian_docs


def relaunch(manual, folder):
    """Gives the new path of each page that is kept."""
    draw = random.Random(0)
    names = sorted(file.name for file in manual.glob("*.html") if file.name != "index.html")
    renamed = {name: f"{draw.getrandbits(32):08x}.html" for name in draw.sample(names, len(names) * 9 // 10)}
    for name, new_name in (renamed | {"index.html": "index.html"}).items():
        markup = re.sub(r'(?<=href=")[^"#]+', lambda link: renamed.get(link[0], "/"), (manual / name).read_text())
        (folder / new_name).write_text(re.sub("<title>.*?</title>", f"<title>Document {new_name}</title>", markup))
    return {f"/{name}": f"/{new_name}" for name, new_name in renamed.items()}


def side(name, folder):
    return with_terms(SideRequest(name, load(overrides={"site.folder": str(folder), "crawl.check_external": False})))


def test_the_pages_of_a_relaunched_manual_find_their_successors(tmp_path):
    manual = debian_docs("postgresql-doc-15")
    successors = relaunch(manual, tmp_path)
    with open_sides(side("OLD", manual), side("NEW", tmp_path)) as sides:
        sure = {target_of(row.old): target_of(row.new) for row in suggest(*sides) if row.band is Band.SURE}
    right = sure.items() & successors.items()
    assert len(right) >= 0.95 * len(successors)
    assert len(right) >= 0.99 * len(sure)
    assert sure.keys() <= successors.keys()
