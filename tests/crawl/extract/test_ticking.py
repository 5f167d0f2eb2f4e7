"""Phrases that change by themselves, in each language."""

import random

import pytest

from crawler.core.blocks import Mark, unpack
from crawler.crawl.extract import ticking
from crawler.crawl.extract.phrases import LANGUAGES, UNSPACED_LANGUAGES
from tests.crawl.extract.test_page import parse


def blocks_of(line):
    return [(block.text, block.form) for block in unpack(parse(f"<meta charset=utf-8><p>{line}</p>").facts.blocks)]


@pytest.mark.parametrize(
    ("line", "phrases"),
    [
        ("Posted {}", "just now|yesterday|6 days ago|a week ago|over 2 years ago|last month"),
        ("Anna, {}", "gerade eben|vorgestern|vor 6 Tagen|vor einer Woche|letzten Monat"),
        ("Publié {}", "à l’instant|avant-hier|il y a une semaine|il y a plus de 2 ans"),
        ("Publicado {}", "anteayer|hace una semana|hace 3 días|ontem|há 2 meses"),
        ("Pubblicato {}", "ieri|l’altro ieri|una settimana fa|2 anni fa"),
        ("Geplaatst {}", "eergisteren|een week geleden|3 weken geleden"),
        ("Postat {}", "i går|3 dagar sedan|för en vecka sedan|förra månaden|for 2 timer siden"),
        ("Ana, {}, Mina", "ontem|há 3 dias|há um ano"),
        ("Mina {}", "yesterday|3 days ago|1 year, 2 months ago|2h ago"),
        ("Eklendi: {}", "az önce|dün|3 gün önce|bir ay önce|geçen yıl"),
        ("Додано {}", "щойно|учора|годину тому|5 днів тому|минулого тижня"),
        ("Feltöltve {}", "ma|tegnap|3 napja|egy hónapja|2 évvel ezelőtt"),
        ("Lisätty {}", "eilen|5 minuuttia sitten|kaksi päivää sitten|vuosi sitten"),
        ("Publicat {}", "azi|acum o oră|acum 20 de zile|3 luni în urmă"),
        ("Diunggah {}", "kemarin|kemarin dulu|sehari yang lalu|3 minggu lalu"),
        ("نشر {}", "أمس|منذ يومين|قبل 11 يومًا|قبل شهر واحد"),
        ("منتشر شده {}", "دیروز|۳ روز پیش|هفتهٔ گذشته"),
        ("प्रकाशित {}", "कल|3 दिन पहले|एक महीने पहले"),
        ("โพสต์{}", "เมื่อวาน|3 วันที่แล้ว|เดือนที่แล้ว"),
        ("Publicado {}.", "ayer|hace 1 mes|hace 2 meses"),
        ("Anna, {}", "gestern|vor 5 Min.|vor 2 Std.|vor 3 T."),
        ("{}", "990 visningar|1\xa0020 visningar|1,2 tn visningar"),
        ("Переглядів: {}", "28|1 120|1,2 тис."),
        ("{}", "28 de vizualizări|3 vizualizări"),
        ("متبقي {} قطع في المخزون", "٢٨|٢٧"),
        ("Size 42: {} in stock", "3|12"),
        ("$20, {} views, 30 €", "5|1,200"),
        ("In stock: {} $200", "28|27"),
        ("20 € {} en stock", "28|27"),
        ("$200 {} in stock", "28|27"),
        ("Készleten: {} db, 4 990 Ft", "28|9"),
        ("{}", "Viewed 1 time|Viewed 1,209 times"),
        ("Dodano {}", "dzisiaj|przedwczoraj|2 dni temu|tydzień temu|dwa tygodnie temu|miesiąc temu"),
        ("Přidáno {} Mina", "včera|před 3 dny|před týdnem|před měsícem"),
        ("Создан {}", "только что|позавчера|час назад|21 день назад|неделю назад|две недели назад|5 мин. назад"),
        ("投稿: {}", "たった今|昨日|2日前|1週間前"),
        ("发布于{}", "刚刚|昨天 10:30|3天前"),
        ("작성 {}", "방금 전|어제|3일 전"),
        ("{}", "1 wyświetlenie|24 wyświetlenia|25 wyświetleń"),
        ("{}", "閲覧数: 5|閲覧数: 1,209"),
        ("{}", "Осталась 1 штука|Осталось 3 штуки|Осталось 5 шт."),
        ("{}", "Zostało 5 sztuk|Zostały 3 sztuki|Dostępne: 7 szt."),
        ("{}", "残り5点|残り3点"),
        ("Size M: {} in stock", "3|12"),
        ("{}", "1 item left|3 items left|12 items left"),
    ],
)
def test_a_line_reads_the_same_as_time_passes(line, phrases):
    first, *later = (blocks_of(line.format(phrase)) for phrase in phrases.split("|"))
    assert later == [first] * len(later)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Осталось 5 шт.", "Осталось 0 шт."),
        ("Size M: 3 in stock", "Size L: 3 in stock"),
        ("Red: 3 left", "Blue: 3 left"),
        ("赤色の在庫は5点", "青色の在庫は5点"),
        ("Создан неделю назад", "Удалён неделю назад"),
        ("Гарантия 2 года", "Гарантия 3 года"),
        ("Wysyłka w 2 dni", "Wysyłka w 5 dni"),
        ("Licencia pre 2 roky", "Licencia pre 3 roky"),
        ("3 gün içinde kargo", "5 gün içinde kargo"),
        ("В наличии, 500 руб.", "В наличии, 600 руб."),
        ("Raktáron 4990 Ft", "Raktáron 5490 Ft"),
        ("Size 42: 3 in stock", "Size 44: 3 in stock"),
        ("$200 28 in stock", "$190 28 in stock"),
        ("$200 1 in stock", "$200 0 in stock"),
        ("1 200 € in stock", "2 200 € in stock"),
        ("$200 in stock, ships in 2 days", "$200 in stock, ships in 9 days"),
        ("Download: 5 €", "Download: 7 €"),
        ("Get the $5 download", "Get the $7 download"),
        ("Преглед: 50 лв.", "Преглед: 60 лв."),
        ("Size 42 $200 in stock", "Size 42 $190 in stock"),
        ("En stock 19€99", "En stock 18€99"),
        ("Stokta 120 TL", "Stokta 150 TL"),
    ],
)
def test_an_edit_is_still_seen(before, after):
    assert blocks_of(before) != blocks_of(after)


@pytest.mark.parametrize("price", ["$5", "5,00 RON", "Rp 5.000", "200:-", "٢٠٠ درهم", "4 990 Ft", "kr. 20", "EUR5"])
def test_a_price_is_known_in_any_currency(price):
    assert unpack(parse(f"<meta charset=utf-8><p>{price}</p>").facts.blocks)[-1].marks & Mark.PRICE


@pytest.mark.parametrize("line", ["6 ft tall", "try 3 times", "4 din 5", "Ron 12"])
def test_a_word_that_looks_like_a_currency_is_none(line):
    assert not unpack(parse(f"<p>{line}</p>").facts.blocks)[-1].marks & Mark.PRICE


def test_a_very_long_number_is_read():
    assert blocks_of("314" * 100_000) != blocks_of("271" * 100_000)


@pytest.mark.parametrize("language", LANGUAGES | UNSPACED_LANGUAGES)
def test_the_search_for_key_words_passes_over_no_phrase(language):
    phrases = (LANGUAGES | UNSPACED_LANGUAGES)[language]
    rng = random.Random(0)
    spans = [f"3 {unit}" for unit in phrases.units.split("|")]
    words = ["3", "12k", "1,5", "٣", "no", "One", "«", "—", ":", "(", ")", *phrases.counted.split("|")]
    words += [whole.replace("#", "3").format(rng.choice(spans)) for whole in phrases.templates.split("|")]
    lines = [rng.choice(["", " "]).join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(500)]
    lines += [line.title() for line in lines[:100]]
    ticking_lines = list(filter(ticking._pattern(language).search, lines))
    assert len(ticking_lines) > 100
    assert [line for line in ticking_lines if language not in ticking._likely_languages(line)] == []
