// The charts above the list of crawlers in the access logs.
import { facts, short } from "./data.js";
import { card, count, element, items, muted, number, tag } from "./dom.js";

const FAMILIES = { search: "Search engines", ai: "AI crawlers", other: "Other crawlers" };
const totalOf = (hits) => Object.values(hits).reduce((sum, some) => sum + some, 0);

export function visitCharts() {
  const { visits } = facts;
  if (!visits) return null;
  const most = Math.max(1, ...visits.days.flatMap(([, hits]) => [hits?.search ?? 0, hits?.ai ?? 0]));
  return [
    periodNote(visits),
    element("div", { class: "charts" }, dayChart("search", visits.days, most), dayChart("ai", visits.days, most)),
    element("div", { class: "charts" }, familyBars("Hits by section", visits.sections), familyBars("Hits by status", visits.statuses)),
    sitemapCard(visits),
  ];
}

function periodNote({ days, is_stale }) {
  const gaps = days.filter(([, hits]) => !hits).length;
  const notes = [
    is_stale && `The logs end on ${days.at(-1)[0]}, long before this crawl.`,
    gaps && `The logs lack ${count(gaps, "day")} of these ${days.length}.`,
  ].filter(Boolean);
  return notes.length > 0 && element("p", { class: "cut" }, notes.join(" "));
}

// Both charts have one scale, so that they can be compared.
function dayChart(family, days, most) {
  const values = days.map(([, hits]) => (hits ? (hits[family] ?? 0) : null));
  const column = ([day], place) => values[place] === null
    ? element("i", { class: "gap", title: `${day}: no log` })
    : element("i", { style: `height:${(100 * values[place]) / most}%`, title: `${day}: ${number(values[place])}` });
  const label = `Oldest first: ${values.map((value) => value ?? "no log").join(", ")}`;
  return element("figure", { class: "card" },
    element("figcaption", {}, element("h3", {}, `${FAMILIES[family]}, day by day`), element("b", {}, count(totalOf(values), "hit"))),
    element("div", { class: `days ${family}`, role: "img", "aria-label": label }, days.map(column)),
    element("p", { class: "muted axis" },
      [days[0][0], `At most ${number(Math.max(...values))} a day`, days.at(-1)[0]].map((text) => element("span", {}, text))));
}

// Each bar is a label, and the hits of each family.
function familyBars(title, bars) {
  const most = Math.max(1, ...bars.map(([, hits]) => totalOf(hits)));
  const familiesIn = (some) => Object.keys(FAMILIES).filter((family) => some.some(([, hits]) => hits[family]));
  const line = ([label, hits]) => {
    const families = familiesIn([[label, hits]]);
    const said = families.map((family) => `${FAMILIES[family]}: ${number(hits[family])}`).join(", ");
    const stripes = families.map((family) => element("i", { class: family, style: `flex:${hits[family]}` }));
    return element("li", { title: said },
      element("span", {}, short(label)),
      element("span", { class: "track", role: "img", "aria-label": said },
        element("span", { style: `width:${(100 * totalOf(hits)) / most}%` }, element("span", { class: "stripes" }, stripes))),
      element("span", {}, number(totalOf(hits))));
  };
  const legend = familiesIn(bars).map((family) => element("li", {}, element("i", { class: family }), FAMILIES[family]));
  return element("figure", { class: "card" },
    element("figcaption", {}, element("h3", {}, title), element("ul", { class: "legend" }, legend)),
    bars.length ? element("ul", { class: "bars" }, bars.map(line)) : muted("No hit."));
}

function sitemapCard({ sitemaps, sitemap_count, sitemaps_read, robots }) {
  const title = `Search engines have read ${number(sitemaps_read)} of ${count(sitemap_count, "sitemap file")}`;
  const more = sitemap_count - sitemaps.length;
  return card(title, items([...sitemaps, robots].map(readingLine)), more > 0 && muted(`And ${number(more)} more.`));
}

function readingLine({ path, readers }) {
  const said = readers.map(([name, day, status]) => `${name} on ${day}${status < 400 ? "" : ` (HTTP ${status})`}`);
  return [
    readingTag(readers),
    element("div", {}, element("b", {}, short(path)), " ", element("span", { class: "muted" }, said.join(", "))),
  ];
}

function readingTag(readers) {
  if (!readers.length) return tag("warning", "Not read");
  return readers.some(([, , status]) => status >= 400) ? tag("error", "Error") : tag("good", "Read");
}
