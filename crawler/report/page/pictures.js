// The picture of the site's structure, and the bar charts. Each part is a link to the pages that it stands for.
import { filtered } from "./address.js";
import { count, element, link, muted, number } from "./dom.js";
import { blankTally, healthOf, subfolders } from "./folders.js";

const TONES = {
  error: "Errors", warning: "Warnings", shared: "Only site-wide warnings", good: "Healthy", muted: "Not listed, no fault",
};
const MOST_TILES = 16; // in one folder
const LEAST_SHARE = 0.008; // of all the pages, for a folder to have a tile
const OPENED_SHARE = 0.15; // of all the pages, for a folder's own folders to be drawn inside it

function stripes(tally) {
  const tones = Object.keys(TONES).filter((tone) => tally[tone]);
  return element("span", { class: "stripes" }, tones.map((tone) => element("i", { class: tone, style: `flex:${tally[tone]}` })));
}

// A treemap: each folder's area is its share of the pages.
export function structurePicture(root) {
  if (!root.pages) return null;
  const tones = Object.entries(TONES).filter(([tone]) => root[tone]);
  const legend = tones.map(([tone, text]) => element("li", {}, element("i", { class: tone }), text));
  const aspect = innerWidth > innerHeight ? 3 : 1; // its width for a height of 1, roughly
  return element("figure", { class: "card structure" },
    element("figcaption", {}, element("h3", {}, "The site's structure"), element("ul", { class: "legend" }, legend)),
    element("div", { class: "tree" }, tiled(partsOf(root, root.pages), aspect, root.pages)));
}

// Its larger folders, and one part for the rest of its pages.
function partsOf(folder, total) {
  const parts = subfolders(folder).filter((child) => child.pages >= LEAST_SHARE * total).slice(0, MOST_TILES);
  const rest = blankTally();
  for (const key of Object.keys(rest)) rest[key] = parts.reduce((left, part) => left - part[key], folder[key]);
  if (!parts.length) return [folder];
  const name = folder.folder === "/" ? "Other pages" : `Other pages in ${folder.folder}`;
  if (rest.pages) parts.push({ ...rest, name, folder: folder.folder, children: new Map() });
  return parts.sort((one, other) => other.pages - one.pages);
}

// The parts are split into two halves across the longer side, again and again.
function tiled(parts, aspect, total) {
  if (parts.length === 1) return tile(parts[0], aspect, total);
  const sum = (some) => some.reduce((pages, part) => pages + part.pages, 0);
  const pages = sum(parts);
  let split = 1;
  while (sum(parts.slice(0, split + 1)) <= pages / 2) split += 1;
  const isWide = aspect >= 1.6; // a label needs more width than height
  const half = (some) => tiled(some, isWide ? (aspect * sum(some)) / pages : (aspect * pages) / sum(some), total);
  return element("div", { class: isWide ? "across" : "down", style: `flex-grow:${pages}` },
    half(parts.slice(0, split)), half(parts.slice(split)));
}

function tile(part, aspect, total) {
  const name = part.name ?? part.folder;
  const inner = part.pages >= OPENED_SHARE * total ? partsOf(part, total) : [];
  const attributes = { href: filtered("pages", { folder: part.folder }), title: `${name}: ${healthOf(part)}` };
  const label = [element("b", {}, name), " ", element("span", { class: "health" }, healthOf(part))];
  const style = `flex-grow:${part.pages}`;
  if (inner.length < 2) return element("a", { ...attributes, class: "tile", style }, stripes(part), label);
  return element("div", { class: "down opened", style }, element("a", attributes, label), tiled(inner, aspect, total));
}

// Each bar has a label, an address and a tally of its pages.
export function barChart(title, bars) {
  const most = Math.max(1, ...bars.map((bar) => bar.tally.pages));
  const line = ({ label, href, tally }) => element("li", {},
    link(href, label),
    element("span", { class: "track" }, element("span", { style: `width:${(100 * tally.pages) / most}%` }, stripes(tally))),
    element("span", {}, number(tally.pages)));
  return element("figure", { class: "card" }, element("figcaption", {}, element("h3", {}, title)),
    bars.length ? element("ul", { class: "bars" }, bars.map(line)) : muted("No page."));
}

// Each point is a run's number, its time and its value.
export function trendChart(title, points, tone) {
  const values = points.map(([, , value]) => value);
  const most = Math.max(1, ...values);
  const day = (seconds) => new Date(1000 * seconds).toISOString().slice(0, 10);
  const column = ([run, at, value]) =>
    element("i", { style: `height:${1 + (99 * value) / most}%`, title: `Run ${run}, ${day(at)}: ${number(value)}` });
  return element("figure", { class: "card" },
    element("figcaption", {}, element("h3", {}, `${title}, run by run`), element("b", {}, number(values.at(-1)))),
    element("div", { class: `trend ${tone}`, role: "img", "aria-label": `Oldest first: ${values.join(", ")}` }, points.map(column)),
    muted(`${count(points.length, "run")} since ${day(points[0][1])}`));
}
