// The first screen, and the summary that is printed for a client. Both follow the shared filters.
import { filtered, sharedFilters } from "./address.js";
import { linkersLink, severityTag, subjectLink, textOf, urlLink } from "./cells.js";
import { facts, grouped, views } from "./data.js";
import { byId, card, count, element, heading, items, link, muted, number, tag } from "./dom.js";
import { folderOf, isNarrowed, narrowed } from "./filter.js";
import { addToTally, blankTally, folderTree } from "./folders.js";
import { cutNotes } from "./list.js";
import { barChart, structurePicture, trendChart } from "./pictures.js";
import { causeRows, tableRows } from "./rows.js";
import { sorted } from "./select.js";
import { LEVELS, site, toneOf } from "./site.js";

const CAUSES_ON_SCREEN = 6;
const CAUSES_ON_PAPER = 12;
const ERRORS_ON_SCREEN = 12; // a summary grows to this many lines for errors
const ERRORS_ON_PAPER = 40;
const CAUSES_OF_A_RULE = 2; // go before its others, so that one kind of problem does not hide the rest of its severity
const EXAMPLES_ON_PAPER = 3;
const NEWS_SHOWN = 4;
const MAX_BARS = 8;
const DEEPEST_BAR = 12;
const TREND_TONES = { Errors: "error", Warnings: "warning" };

const small = {}; // the tables that a summary needs, loaded ahead since printing cannot wait

export async function loadOverview() {
  for (const name of ["changes", "fixed", "crawlers"]) small[name] = await tableRows(name);
  if (byId("why-leaving")) byId("why-leaving").textContent = whyLeaving(await tableRows("leaving"));
}

function whyLeaving(rows) {
  const column = views.get("leaving").columns.find(({ key }) => key === "why");
  const groups = [...grouped(rows, (row) => row.why).values()].sort((one, other) => other.length - one.length);
  return groups.map((group) => `${textOf(group[0], column)}: ${count(group.length, "URL")}.`).join(" ");
}

export function overview(params) {
  const causes = causeRows(params);
  const shown = leading(causes, CAUSES_ON_SCREEN, ERRORS_ON_SCREEN);
  const lines = shown.map((cause) => causeLine(cause, 1));
  const fixFirst = card("Fix first",
    lines.length ? items(lines) : muted("Nothing was found."),
    causes.length > lines.length && element("p", { class: "more" }, link(filtered("causes"), `All ${count(causes.length, "cause")}`), errorsLeftOut(causes, shown)));
  const side = element("div", { class: "stack" }, tiles(causes, params), news(causes, params), crawlers());
  const nodes = [heading("Overview", { class: "unseen" }), element("div", { class: "lead" }, fixFirst, side), shape(params)];
  return { title: "Overview", nodes, status: count(causes.length, "cause") };
}

export function paper() {
  const params = sharedFilters();
  const causes = causeRows(params);
  const open = causes.filter((cause) => cause.accepted < cause.count);
  const shown = leading(open, CAUSES_ON_PAPER, ERRORS_ON_PAPER);
  const scope = [
    params.section && `the section ${params.section}`, params.folder && `the folder ${folderOf(params.folder)}`,
    params.severity && `${params.severity.replaceAll(",", "s and ")}s`, params.new && "what is new",
  ].filter(Boolean);
  return [
    scope.length > 0 && element("p", { class: "cut" }, `This summary covers only ${scope.join(", ")}.`),
    tiles(causes, params),
    facts.compared_with && news(causes, params),
    element("section", { class: "advice" },
      element("h2", {}, "What to fix first"),
      shown.length ? items(shown.map((cause) => causeLine(cause, EXAMPLES_ON_PAPER, true))) : muted("Nothing was found."),
      open.length > shown.length && muted(`The full report has ${count(open.length - shown.length, "more cause")}${errorsLeftOut(open, shown)}.`)),
    crawlers(),
    shape(params),
  ];
}

const levelOf = (cause) => (cause.accepted === cause.count ? 0 : LEVELS[cause.severity]);
const errorsOf = (causes) => causes.filter((cause) => levelOf(cause) === LEVELS.error).length;

// No cause is left out for a milder one.
function leading(causes, usual, mostErrors) {
  const firsts = new Set([...grouped(causes, (cause) => cause.rule).values()].flatMap((some) => some.slice(0, CAUSES_OF_A_RULE)));
  const byClaim = [...causes].sort((one, other) => levelOf(other) - levelOf(one) || firsts.has(other) - firsts.has(one));
  const kept = new Set(byClaim.slice(0, Math.max(usual, Math.min(errorsOf(causes), mostErrors))));
  return causes.filter((cause) => kept.has(cause)).sort((one, other) => levelOf(other) - levelOf(one));
}

function errorsLeftOut(causes, shown) {
  const errors = errorsOf(causes) - errorsOf(shown);
  return errors ? `, with ${count(errors, "more error")}` : "";
}

function causeLine(cause, examples, saysWhy = false) {
  const rule = facts.rules[cause.rule];
  const title = element("p", { class: "title" },
    link(filtered("findings", { cause: cause.id }), cause.sentence), " ",
    cause.fresh > 0 && tag("accent", cause.fresh === cause.count ? "New" : `${number(cause.fresh)} new`),
    cause.accepted === cause.count && tag("muted", "Accepted"));
  const advice = element("p", { class: "muted fix" }, saysWhy && `${rule.why} `, rule.fix);
  return [severityTag(cause.severity), element("div", {}, title, advice, cause.found.slice(0, examples).map(example))];
}

function example(finding) {
  const source = facts.rules[finding.rule].is_about_links && finding.linkers?.[0].pages[0];
  const others = finding.linked - 1;
  return element("p", { class: "example" }, subjectLink(finding.url, finding.rule),
    source && [", on ", urlLink(source.url), others > 0 && [" and ", linkersLink(finding, count(others, "more page"))]]);
}

function tiles(causes, params) {
  const sum = (severity, key) => causes.reduce((total, cause) => total + (cause.severity === severity ? cause[key] : 0), 0);
  const tile = (tone, label, value, href, ...notes) => element("li", { class: tone },
    element(value ? "a" : "span", { href: value > 0 && href }, element("b", {}, number(value)), ` ${label}`), notes);
  const list = Object.keys(LEVELS).map((severity) => {
    const [total, fresh, accepted] = ["count", "fresh", "accepted"].map((key) => sum(severity, key));
    return tile(severity, total === 1 ? severity : `${severity}s`, total, filtered("findings", { severity }),
      fresh > 0 && muted(link(filtered("findings", { severity, new: 1 }), `${number(fresh)} new`)),
      accepted > 0 && muted(`${number(accepted)} accepted`));
  });
  if (facts.compared_with) {
    const fixed = isNarrowed(params) ? narrowed(small.fixed, params).filter((row) => row.fate === "fixed").length : facts.fixed;
    list.push(tile("good", "fixed", fixed, filtered("fixed", { fate: "fixed" })));
  }
  return element("ul", { class: "card tiles", "aria-label": "Findings" }, list);
}

function news(causes, params) {
  if (!facts.compared_with) return card("First audit", muted("From the next run on, this shows what is new and what was fixed."));
  const fresh = [...grouped(causes.filter((cause) => cause.fresh), (cause) => cause.rule).values()];
  const line = (ofRule) => {
    const { rule, severity, found } = ofRule[0];
    const first = found.find((finding) => finding.is_new);
    const others = ofRule.reduce((total, cause) => total + cause.fresh, 0) - 1;
    return [severityTag(severity), element("div", {},
      link(filtered("findings", { rule, new: 1 }), facts.rules[rule].title),
      first && element("p", { class: "example" }, subjectLink(first.url, rule), others > 0 && ` and ${number(others)} more`))];
  };
  const kind = views.get("changes").columns.find(({ key }) => key === "change");
  const changes = narrowed(small.changes, params);
  const changeLinks = Object.entries(kind.words).map(([change, label]) => {
    const total = changes.filter((row) => row.change === change).length;
    return total > 0 && link(filtered("changes", { change }), `${label}: ${count(total, "page")}`);
  });
  return card(`New since ${facts.compared_with}`,
    fresh.length ? items(fresh.slice(0, NEWS_SHOWN).map(line)) : muted("No new finding."),
    element("p", { class: "more actions" },
      fresh.length > NEWS_SHOWN && link(filtered("causes", { new: 1 }), `${count(fresh.flat().length, "cause")} with something new`),
      changeLinks));
}

function crawlers() {
  const sentence = (purpose, noun) => {
    const all = small.crawlers.filter((row) => row.purpose === purpose);
    const blocked = all.filter((row) => row.may_crawl !== "all").map((row) => row.crawler);
    if (!blocked.length) return `Every ${noun} may read the site. `;
    const names = blocked.length === all.length ? `every ${noun}` : blocked.join(", ");
    return `robots.txt keeps ${names} from some or all of the pages. `;
  };
  return card("Who may crawl", muted(sentence("search", "search crawler"), sentence("training", "AI training crawler"),
    element("a", { href: filtered("crawlers"), class: "on-screen" }, "See each crawler")));
}

function shape(params) {
  const pages = narrowed(site.pages, params);
  const largest = (bars) => bars.sort((one, other) => other.tally.pages - one.tally.pages).slice(0, MAX_BARS);
  const depths = barsOf(pages, "depth").filter((bar) => bar.value <= DEEPEST_BAR);
  for (const bar of depths) bar.label = count(bar.value, "click");
  const trends = Object.entries(facts.trends).filter(([, points]) => points.length > 1 && !isNarrowed(params));
  return [
    cutNotes("overview"),
    structurePicture(folderTree(pages, params.folder)),
    element("div", { class: "charts" },
      barChart("In the sitemap, or why not", largest(barsOf(pages, "listing"))),
      barChart("Clicks from the start", depths),
      barChart("Answers", largest(barsOf(pages, "answer"))),
      barChart("Response time", barsOf(pages, "speed"))),
    element("div", { class: "charts three" }, trends.map(([name, points]) => trendChart(name, points, TREND_TONES[name] ?? "accent"))),
  ];
}

// A bar for each value in a column of the table of pages.
function barsOf(pages, key) {
  const tallies = new Map();
  for (const page of pages) {
    if (page[key] === null) continue;
    if (!tallies.has(page[key])) tallies.set(page[key], blankTally());
    addToTally(tallies.get(page[key]), toneOf(page));
  }
  const view = views.get("pages");
  const column = view.columns.find((column) => column.key === key);
  const bars = [...tallies].map(([value, tally]) => {
    const href = filtered("pages", { [key]: value });
    return { [key]: value, value, tally, href, label: textOf({ [key]: value }, column) };
  });
  return sorted(view, bars, key);
}
