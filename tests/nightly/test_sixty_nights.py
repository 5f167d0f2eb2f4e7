import random
import time

from crawler.core.dates import epoch
from tests.support.server import Reply, page

OUTAGES, BAD_DEPLOY = (17, 41), 29


def test_sixty_nights_of_a_changing_site(site, job, clock):
    draw, site.etags = random.Random(60), True
    texts = {f"/post/{n}": 0 for n in range(80)}
    site.fallback = lambda handler: (
        Reply(job.files()[name]) if (name := handler.path[1:]) in job.files() else Reply(status=404)
    )
    job.set(sitemap__max_entries=30, publish__keep_backups=5)
    published, lastmods, sizes, unpublished = {}, {}, [], []
    for night in range(60):
        clock(days=1)
        if night:
            del texts[draw.choice(list(texts))]
            texts |= {f"/post/night-{night}": 0} | dict.fromkeys(draw.sample(list(texts), 2), night)
        noise = f"<footer>Built on night {night - night % 3}</footer>"
        site.pages = {path: page(title=path, text=f"Version {n}", body=noise) for path, n in texts.items()}
        site.pages["/"] = page(*texts)
        if night == BAD_DEPLOY:
            site.pages = {path: Reply(page("/", *list(texts)[:9], text="Oops")) for path in site.pages}
        site.intercept = (lambda handler: Reply(status=503)) if night in OUTAGES else None
        before = job.files()
        if not job.run(None).is_live:
            unpublished.append(night)
            assert job.files() == before
            continue
        now = texts | {"/": night}
        assert job.listed() == set(now)
        for path, lastmod in job.lastmods().items():
            if path in published and published[path] != now[path]:
                assert 0 <= time.time() - epoch(lastmod) < 300, (night, path)
            else:
                assert lastmod == lastmods.get(path), (night, path)
        published, lastmods = now, job.lastmods()
        sizes.append(sum(path.stat().st_size for path in job.state.rglob("*") if path.is_file()))
    assert unpublished == sorted([*OUTAGES, BAD_DEPLOY])
    # Only the summaries of runs still add up, at about a page of the store each night, until there are 400.
    assert sizes[-1] - sizes[-21] <= 20 * 4_096 + 16_384
