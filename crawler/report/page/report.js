// The table of pages, and the links into it. Text from the site is only ever set as text.
"use strict";
const [PATH, STATUS, TITLE, DEPTH, SIZE, MILLIS, WORDS, INLINKS, RANK, REASON, RULES] = Array(11).keys();
const PAGE_SIZE = 50;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const body = document.querySelector("#pages tbody");
const number = (value) => (value === null ? "" : value.toLocaleString("en"));
let all = [], matching = [], first = 0;

function readable(path) {
  try {
    return path.replace(/(%[89A-F][0-9A-F])+/g, decodeURIComponent);
  } catch {
    return path;  // not UTF-8
  }
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function about(page) {
  const lines = page[RULES].map((place) => {
    const [id, title, severity] = data.rules[place];
    return element("div", {}, element("span", { className: `tag ${severity}` }, severity), element("a", { href: `#${id}` }, title));
  });
  const listing = page[REASON] ? `Not in the sitemap: it ${data.reasons[page[REASON]]}. ` : "In the sitemap. ";
  const open = element("a", { href: data.origin + page[PATH], target: "_blank", rel: "noreferrer" }, "Open the page");
  const cell = element("td", { colSpan: 10 }, element("div", { className: "about" }, element("p", {}, listing, open), ...lines));
  return element("tr", {}, cell);
}

function row(page) {
  const button = element("button", { ariaExpanded: "false" }, readable(page[PATH]));
  const isBad = page[STATUS] === 0 || page[STATUS] >= 400;
  const kilobytes = page[SIZE] === null ? null : Math.ceil(page[SIZE] / 1000);
  const numbers = [page[DEPTH], kilobytes, page[MILLIS], page[WORDS], page[INLINKS], page[RANK], page[RULES].length];
  const tr = element("tr", {},
    element("td", {}, button, element("p", { className: "muted" }, page[TITLE] ?? "")),
    element("td", { className: isBad ? "error" : "" }, page[STATUS] === 0 ? "none" : String(page[STATUS] ?? "")),
    ...numbers.map((value) => element("td", {}, number(value))),
    element("td", { className: page[REASON] ? "muted" : "" }, page[REASON] ?? "listed"));
  button.onclick = () => {
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = String(!wasOpen);
    if (wasOpen) tr.nextSibling.remove(); else tr.after(about(page));
  };
  return tr;
}

function draw(from) {
  first = from;
  const last = Math.min(first + PAGE_SIZE, matching.length);
  body.replaceChildren(...matching.slice(first, last).map(row));
  byId("shown").textContent = last ? `${number(first + 1)} to ${number(last)} of ${number(matching.length)}` : "No page matches.";
  byId("back").disabled = first === 0;
  byId("on").disabled = last === matching.length;
}

function filter() {
  const words = byId("search").value.replace(data.origin, "").toLowerCase().split(/\s+/).filter(Boolean);
  const rule = data.rules.findIndex(([id]) => id === byId("rule").value);
  const reason = byId("reason").value;
  matching = all.filter((page) =>
    (rule < 0 || page[RULES].includes(rule)) && (!reason || (page[REASON] ?? "listed") === reason)
    && words.every((word) => (page.text ??= `${page[PATH]} ${readable(page[PATH])} ${page[TITLE] ?? ""}`.toLowerCase()).includes(word)));
  draw(0);
}

function sort(button) {
  const column = Number(button.dataset.column), head = button.parentNode;
  const direction = head.ariaSort === "ascending" ? -1 : 1;
  for (const other of head.parentNode.children) other.removeAttribute("aria-sort");
  head.ariaSort = direction > 0 ? "ascending" : "descending";
  const key = (page) => (column === RULES ? page[RULES].length : page[column] ?? (column === REASON ? "" : -1));
  all.sort((a, b) => (key(a) < key(b) ? -direction : key(a) > key(b) ? direction : 0));
  filter();
}

function openRule(hash) {
  const target = byId(hash.slice(1));
  if (target?.tagName === "DETAILS") target.open = true;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("a[href^='#']")) openRule(target.hash);
  if (target.dataset.column) sort(target);
  if (target.dataset.show) {
    for (const id of ["search", "rule", "reason"]) byId(id).value = id === target.dataset.show ? target.dataset.value : "";
    filter();
    byId("pages").scrollIntoView();
    byId(target.dataset.show).focus({ preventScroll: true });
  }
});
for (const id of ["search", "rule", "reason"]) byId(id).oninput = filter;
byId("back").onclick = () => draw(first - PAGE_SIZE);
byId("on").onclick = () => draw(first + PAGE_SIZE);
byId("only-new")?.addEventListener("change", ({ target }) => byId("findings").classList.toggle("only-new", target.checked));

// Paper has no clicks, so errors and warnings are printed open.
let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll("details:not([open]):is([data-severity=error], [data-severity=warning])")];
  for (const details of openedToPrint) details.open = true;
});
addEventListener("afterprint", () => openedToPrint.forEach((details) => (details.open = false)));

document.documentElement.classList.add("scripted");
openRule(location.hash);
const packed = atob(data.pages), bytes = new Uint8Array(packed.length);
for (let place = 0; place < packed.length; place++) bytes[place] = packed.charCodeAt(place);
new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json().then((rows) => {
  all = rows.slice(1);
  const withPages = new Set(all.flatMap((page) => page[RULES]));
  data.rules.forEach(([id], place) => {
    if (!withPages.has(place)) for (const control of document.querySelectorAll(`option[value="${id}"], [data-value="${id}"][data-show=rule]`)) control.remove();
  });
  filter();
});
