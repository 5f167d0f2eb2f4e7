// For each kind of column: its value as text, what it sorts by, and how it is shown where text is not enough.
import { addressOf, asParam, filtered, pageAddress } from "./address.js";
import { facts, short } from "./data.js";
import { count, element, link, number, tag } from "./dom.js";
import { LEVELS } from "./site.js";

const MAX_URL_SHOWN = 160;
const MAX_SOURCES_IN_A_CELL = 100; // a spreadsheet's cell holds only so much
const TONES = { new: "accent", accepted: "muted", fixed: "good" }; // the words that stand out

export function urlLink(url) {
  const text = url === facts.root ? `${short(url)} (home page)` : short(url);
  const address = url.split("#")[0] === `${facts.origin}/robots.txt` ? addressOf("crawlers") : pageAddress(url);
  return link(address, text.length > MAX_URL_SHOWN ? `${text.slice(0, MAX_URL_SHOWN)}…` : text);
}

// For the URL of a row that may be a finding or a cause. One that stands for many pages leads to them.
export function subjectLink(url, rule) {
  const what = facts.rules[rule]?.rewritten;
  return what ? link(addressOf("rewritten", { what }), "The pages that changed") : urlLink(url);
}

function sourcesText(linkers) {
  const urls = [];
  let total = 0;
  for (const { pages } of linkers) {
    urls.push(...pages.slice(0, MAX_SOURCES_IN_A_CELL - urls.length).map((page) => page.url));
    total += pages.length;
  }
  if (total > urls.length) urls.push(`and ${number(total - urls.length)} more, which "Links to fix" lists`);
  return urls.join("\n");
}

export const severityTag = (severity) => tag(severity, severity[0].toUpperCase() + severity.slice(1));

export function linkersLink({ linked, linkers, url, rule }, text = count(linked, "page")) {
  return linkers ? link(addressOf("faulty-links", { url: asParam(url), rule }), text) : text;
}

function healthText(page) {
  const counts = Object.keys(LEVELS).filter((severity) => page[severity]);
  return counts.map((severity) => count(page[severity], severity)).join(", ") || "No findings";
}

export function healthTag(page) {
  const worst = Object.keys(LEVELS).find((severity) => page[severity]);
  return worst ? tag(worst, count(page[worst], worst)) : element("span", { class: "muted" }, "No findings");
}

function inWords(value, column) {
  return Object.hasOwn(column.words, value) ? column.words[value] : String(value);
}

function placeInWords(value, column) {
  column.places ??= new Map(Object.keys(column.words).map((word, place) => [word, place]));
  return column.places.get(String(value)) ?? column.places.size;
}

function wordsNode(value, column) {
  return Object.hasOwn(TONES, value) ? tag(TONES[value], inWords(value, column)) : inWords(value, column);
}

const dayOf = (value) => (typeof value === "number" ? new Date(1000 * value).toISOString() : value).slice(0, 10);
const ruleTitle = (id) => (Object.hasOwn(facts.rules, id) ? facts.rules[id].title : id);
const lowered = (value) => String(value).toLowerCase();

const TEXT = { text: String, sortKey: lowered, isSearched: true };
const NUMBER = { text: (value) => value, sortKey: Number, node: number, isNumber: true, descendsFirst: true };
const KINDS = {
  text: TEXT,
  number: NUMBER,
  day: { text: dayOf, sortKey: dayOf, descendsFirst: true },
  words: { text: inWords, sortKey: placeInWords, node: wordsNode, isSearched: true },
  url: { ...TEXT, node: (value, column, row) => subjectLink(value, row.rule) },
  sources: { text: sourcesText, sortKey: (linkers) => linkers.length },
  advice: { ...TEXT, isSearched: false },
  severity: { text: inWords, sortKey: placeInWords, node: severityTag },
  health: {
    text: (value, column, row) => healthText(row.page),
    sortKey: Number,
    node: (value, column, row) => healthTag(row.page),
    descendsFirst: true,
  },
  rule: { ...TEXT, text: ruleTitle, sortKey: ruleTitle },
  cause: { ...TEXT, node: (value, column, row) => link(filtered("findings", { cause: row.id }), value) },
  linkers: { ...NUMBER, node: (value, column, row) => linkersLink(row) },
  folder: { ...TEXT, node: (value) => link(filtered("pages", { folder: value }), value) },
};

export const kindOf = (column) => KINDS[column.kind];
export const isEmpty = (value) => value === null || value === undefined || value === "";

export function textOf(row, column) {
  const value = row[column.key];
  return isEmpty(value) ? "" : kindOf(column).text(value, column, row);
}

export function nodeOf(row, column) {
  const value = row[column.key];
  const { node, text } = kindOf(column);
  return isEmpty(value) ? "" : (node ?? text)(value, column, row);
}
