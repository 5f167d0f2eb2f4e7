import random
from email.utils import formatdate

from crawler.core.dates import http_date


def test_an_http_date_is_spelt_as_the_standard_library_spells_it():
    rng = random.Random(0)
    moments = [rng.randrange(2**32) for _ in range(500)]
    assert list(map(http_date, moments)) == [formatdate(moment, usegmt=True) for moment in moments]
