"""Seeded text that has the word lengths and frequencies of English."""

import itertools
import random

FUNCTION_WORDS = """
the of and to a in is that for it with as on be at by this from or an but not are which when their more can will each
between after before under through about while every most other some than then these where without
""".split()  # noqa: SIM905

CONTENT_WORDS = """
account advice airport anchor answer apple archive autumn balance basket battery beach bicycle blanket border bottle
branch bread bridge budget builder button cabinet camera candle canvas carpet castle ceiling channel chapter circuit
climate coast coffee collect colour comfort compare compass concert copper cottage council county craft culture current
curtain custom daily deliver desert design detail dinner discover distance doctor drawing early editor electric energy
engine evening example expert fabric factory family farmer feather festival field figure filter finish flower forest
formal fountain frame friend furnace gallery garden gather gentle glass grain granite guitar habit hammer harbour
harvest health heavy history holiday honest horizon improve include indoor insect island jacket journey kettle kitchen
ladder lantern language leather lesson letter library light linen local machine manual marble market meadow measure
medicine member method mineral mirror modern morning mountain museum music narrow nature needle network notice number
ocean office orange orchard outdoor oxygen package painter paper pattern pencil pepper picture planet pocket policy
portable pottery practice prepare printer process project public quality quarter question quiet railway reader recipe
record region repair report research ribbon river routine saddle sample school science season service shelter signal
silver simple soil spring station steady stone storage street student summer supply surface system table teacher
theatre thread ticket timber tower traffic travel tunnel useful valley vessel village visitor wallet water weather
weekend wheel window winter wooden worker workshop writer yellow
""".split()  # noqa: SIM905

WORDS = FUNCTION_WORDS + CONTENT_WORDS
# Zipf's law, flattened a little because the vocabulary is small.
CUMULATIVE_WEIGHTS = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(WORDS))))


def phrase(rng: random.Random, words: int) -> str:
    return " ".join(rng.sample(CONTENT_WORDS, words))


def sentence(rng: random.Random) -> str:
    words = rng.choices(WORDS, cum_weights=CUMULATIVE_WEIGHTS, k=rng.randint(8, 20))
    return " ".join(words).capitalize() + "."


def passage(rng: random.Random, length: int) -> str:
    """Sentences that fill `length` characters, to within a word."""
    text = sentence(rng)
    while len(text) < length:
        text += " " + sentence(rng)
    return text[:length].rpartition(" ")[0].rstrip(".") + "."
