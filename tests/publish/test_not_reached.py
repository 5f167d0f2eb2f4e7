"""A page that a crawl never asked for is not said to be gone."""

from tests.support.server import Reply, page


def test_pages_behind_an_outage_are_not_reached(site, job):
    site.add_section("/s/", 300)
    site.add_section("/deep/", 30, linked_from="/s/299")
    job.set(gate__must_keep=["/deep/1"]).run()
    site.requests.clear()
    site.intercept = lambda _: Reply(status=503) if len(site.requests) > 40 else None
    summary = job.run(expect="held")
    told = "\n".join(summary.reasons)
    assert "no longer found" not in told
    assert "/deep/1 is in gate.must_keep, and is missing: not reached." in told
    assert told.count("not reached") > 1
    assert summary.fixed == 0
    for path in ("/s/299", "/deep/1"):
        assert job.json("explain", path)["reason"] == "not-reached"
    report = job.report()
    assert {finding["state"] for finding in report["gone"]} == {"not-reached"}
    assert "removed" not in {change["change"] for change in report["changes"]}


def test_pages_that_a_complete_crawl_does_not_meet_are_no_longer_found(site, job):
    site.add_section("/s/", 30)
    site.add_section("/t/", 3)
    job.run()
    site.pages["/s/"] = page(title="Emptied")
    assert "no longer found" in "\n".join(job.run(expect="held").reasons)
