"""A seeded shop that changes from night to night, and knows what a perfect crawl of it would find."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.sites import prose

PER_LIST_PAGE = 20
RELATED = 4
DEPARTMENTS = 10  # each is a top-level folder

Answer = tuple[int, dict[str, str], str]  # status, headers and body


@dataclass
class Product:
    number: int
    category: int
    price: int
    wording: int = 0
    edits: int = 0


class Shop:
    """Its lists show the newest product first, so each addition and removal slides entries on to other pages.

    Every product page has a view counter, and a delivery line that the template gives.
    """

    def __init__(self, pages: int, seed: int = 1, per_category: int = 400) -> None:
        self.night = 0
        self.delivery = "Delivery takes three working days."
        self.fault: Callable[[str, Answer], Answer] | None = None
        self.products: dict[str, Product] = {}  # by path
        self._random = random.Random(seed)
        self._categories: list[list[Product]] = [[] for _ in range(max(DEPARTMENTS, pages // per_category))]
        self._last_number = 0
        for _ in range(pages * PER_LIST_PAGE // (PER_LIST_PAGE + 1)):
            self.add()

    def add(self) -> str:
        self._last_number += 1
        product = Product(
            self._last_number, self._random.randrange(len(self._categories)), self._random.randint(5, 400)
        )
        self._categories[product.category].insert(0, product)
        self.products[self._path(product)] = product
        return self._path(product)

    def remove(self, path: str) -> None:
        product = self.products.pop(path)
        self._categories[product.category].remove(product)

    def edit(self, path: str, is_price: bool) -> None:
        """A new price shows in the product's teaser, and new wording does not."""
        product = self.products[path]
        product.edits += 1
        if is_price:
            product.price += 1
        else:
            product.wording += 1

    def live_a_day(self, share: float) -> tuple[list[str], list[str]]:
        """Add that share of the products, remove as many and edit as many. Return the added and the removed."""
        self.night += 1
        changes = round(share * len(self.products))
        chosen = self._random.sample(list(self.products), 2 * changes)
        removed, edited = chosen[:changes], chosen[changes:]
        for path in removed:
            self.remove(path)
        for path in edited:
            self.edit(path, is_price=self._random.random() < 0.5)
        return [self.add() for _ in range(changes)], removed

    def answer(self, path: str) -> Answer:
        html = self._html(path)
        answer = (200, {}, html) if html else (404, {}, "Not found")
        return self.fault(path, answer) if self.fault else answer

    def paths(self) -> set[str]:
        lists = (
            self._list_path(category, page)
            for category in range(len(self._categories))
            for page in range(1, self._list_pages(category) + 1)
        )
        return {"/", *lists, *self.products}

    def _folder(self, category: int) -> str:
        return f"/department-{category % DEPARTMENTS}/range-{category}/"

    def _path(self, product: Product) -> str:
        return f"{self._folder(product.category)}item-{product.number}"

    def _list_path(self, category: int, page: int) -> str:
        return self._folder(category) + (f"page/{page}/" if page > 1 else "")

    def _list_pages(self, category: int) -> int:
        return max(1, -(-len(self._categories[category]) // PER_LIST_PAGE))

    def _html(self, path: str) -> str | None:
        if path == "/":
            return self._page("The shop", f"<p>{_words('home', 400)}</p>")
        if product := self.products.get(path):
            return self._product_page(product)
        number = path.partition("/range-")[2].partition("/")[0]
        if not number.isdigit() or int(number) >= len(self._categories):
            return None
        pages = {self._list_path(int(number), page): page for page in range(1, self._list_pages(int(number)) + 1)}
        return self._list_page(int(number), pages[path]) if path in pages else None

    def _product_page(self, product: Product) -> str:
        main = (
            f'<p class="price">£{product.price}.99</p>'
            f"<div class='description'><p>{_words(product.number, 500)}</p>"
            f"<p>{_words((product.number, product.wording), 300)}</p></div>"
            f'<p class="delivery">{self.delivery}</p><p class="views">{product.number + 7 * self.night} views</p>'
        )
        others = self._categories[product.category]
        related = random.Random(product.number).sample(others, min(RELATED, len(others)))
        links = "".join(f'<a href="{self._path(other)}">{_name(other)}</a> ' for other in related)
        return self._page(_name(product), main, f"<aside>{links}</aside>")

    def _list_page(self, category: int, page: int) -> str:
        shown = self._categories[category][(page - 1) * PER_LIST_PAGE :][:PER_LIST_PAGE]
        teasers = "".join(
            f'<li><a href="{self._path(product)}">{_name(product)}</a> <span>£{product.price}.99</span></li>'
            for product in shown
        )
        near = [number for number in (page - 1, page + 1) if 1 <= number <= self._list_pages(category)]
        pager = "".join(f'<a href="{self._list_path(category, number)}">Page {number}</a> ' for number in near)
        return self._page(f"Range {category}, page {page}", f"<ul>{teasers}</ul><nav>{pager}</nav>")

    def _page(self, title: str, main: str, aside: str = "") -> str:
        menu = "".join(f'<a href="{self._folder(at)}">Range {at}</a> ' for at in range(len(self._categories)))
        return (
            f"<!doctype html><html lang=en><head><meta charset=utf-8><title>{title}</title></head>"
            f'<body><nav><a href="/">Home</a> {menu}</nav><main><h1>{title}</h1>{main}</main>{aside}</body></html>'
        )


def _name(product: Product) -> str:
    return f"{prose.phrase(random.Random(product.number), 3).capitalize()} no. {product.number}"


def _words(seed: object, length: int) -> str:
    return prose.passage(random.Random(repr(seed)), length)


def noindex_under(folder: str) -> Callable[[str, Answer], Answer]:
    """A bad deploy that spares the home page and the lists, so that only a sample can show it."""

    def fault(path: str, answer: Answer) -> Answer:
        status, _, body = answer
        return (status, {"X-Robots-Tag": "noindex"}, body) if path.startswith(folder) and "/item-" in path else answer

    return fault


def missing_under(folder: str) -> Callable[[str, Answer], Answer]:
    def fault(path: str, answer: Answer) -> Answer:
        return (404, {}, "Not found") if path.startswith(folder) and "/item-" in path else answer

    return fault
