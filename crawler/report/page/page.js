// One URL: its findings, its listing and date, what changed, its facts, and its links in and out.
import { addressOf, asParam, fromParam } from "./address.js";
import { healthTag, isEmpty, linkersLink, nodeOf, severityTag, textOf, urlLink } from "./cells.js";
import { facts, grouped, short, views } from "./data.js";
import { card, count, element, heading, items, link, muted, number, tag } from "./dom.js";
import { cutNotes, tableOf } from "./list.js";
import { linksIn, linksOut, tableRows } from "./rows.js";
import { sorted } from "./select.js";
import { recordOf, site } from "./site.js";

const LINKS_SHOWN = 10;
const TOLD_ELSEWHERE = ["url", "gravity", "listing", "lastmod", "speed"];

const columnOf = (name, key) => views.get(name).columns.find((column) => column.key === key);

export async function pageView(params) {
  const url = fromParam(params.url);
  const page = recordOf(url);
  const findings = page.findings ?? site.findings.filter((finding) => finding.url === url);
  const isWeb = /^https?:\/\//i.test(page.url);
  const nodes = [
    element("div", { class: "intro of-page" },
      heading(short(page.url) || "No URL was given"),
      element("p", { class: "actions" },
        page.id && healthTag(page),
        page.id && element("span", {}, textOf(page, columnOf("pages", "answer"))),
        isWeb && element("a", { href: page.url, target: "_blank", rel: "noreferrer" }, "Open it in a new tab"))),
    element("div", { class: "lead" },
      element("div", { class: "stack" }, findingsCard(page, findings), linkFaultsCard(page)),
      element("div", { class: "stack" }, listingCard(page), await changesCard(page), page.id && factsCard(page))),
    page.id && [
      cutNotes("page"),
      linksCard("links-in", page, await linksIn(page)),
      page.role === "page" && linksCard("links-out", page, await linksOut(page)),
    ],
  ];
  return { title: short(page.url), nodes, status: "" };
}

function findingLine(finding, ...evidence) {
  const rule = facts.rules[finding.rule];
  const since = `since ${textOf(finding, columnOf("findings", "first_seen"))}`;
  const state = { new: tag("accent", "New"), accepted: tag("muted", "Accepted"), ongoing: element("span", { class: "muted" }, since) };
  return [severityTag(finding.severity), element("div", {},
    element("p", { class: "title" },
      link(addressOf("findings", { cause: finding.cause }), rule.title), " ", state[finding.state]),
    element("div", { class: "evidence" }, evidence), muted(rule.fix))];
}

const worstFirst = (one, other) => other.level - one.level || one.place - other.place;

function findingsCard(page, findings) {
  const lines = [...findings].sort(worstFirst).map((finding) => findingLine(finding,
    element("p", {}, finding.id > 0 && finding.part && `${finding.part}: `, finding.detail),
    finding.linked > 0 && element("p", {}, "Linked from ", linkersLink(finding))));
  return card("Findings", lines.length ? items(lines) : muted("None."));
}

// One line for each rule, since a page may have hundreds of images with the same fault.
function linkFaultsCard(page) {
  const links = site.faultyLinks.filter(({ pages }) => pages.includes(page));
  const byRule = grouped(links.sort((one, other) => worstFirst(one.finding, other.finding)), ({ finding }) => finding.rule);
  const target = ({ finding, anchor, isShared }) => element("p", {}, urlLink(finding.url),
    anchor && ` “${anchor}”`, finding.detail && `: ${finding.detail}`, isShared && " (in a shared menu or footer)");
  const lines = [...byRule.values()].map((ofRule) => {
    const rest = ofRule.slice(LINKS_SHOWN);
    const more = element("details", {}, element("summary", {}, `${number(rest.length)} more`), rest.map(target));
    return findingLine(ofRule[0].finding, ofRule.slice(0, LINKS_SHOWN).map(target), rest.length > 0 && more);
  });
  return lines.length > 0 && card("Faulty links on this page", items(lines));
}

function unknownCard(url) {
  if (url.split("#")[0] === `${facts.origin}/robots.txt`) {
    return card("robots.txt", muted(link(addressOf("crawlers"), "See what each crawler may read")));
  }
  const loosely = (text) => short(text).toLowerCase().replace(/^\/|\/(?=$|\?)/g, "");
  const wanted = loosely(url);
  const near = site.urls.filter((record) => loosely(record.url) === wanted);
  return card("Sitemap", muted("This report has no record of this URL. The crawl may not have come to it."),
    near.map((record) => element("p", {}, "Did you mean ", urlLink(record.url), "?")));
}

function listingCard(page) {
  if (!page.id) return unknownCard(page.url);
  const evidence = page.left_out === page.reason && (page.redirect ?? page.note);
  let why = "It answers, may be indexed, and matches no exclusion.";
  if (page.left_out) why = facts.reasons[page.left_out];
  else if (page.reason) why = `${facts.reasons[page.reason]} That does not yet take it out.`;
  const verdict = element("strong", {}, page.left_out ? "Left out. " : "Listed. ");
  return card("Sitemap", element("p", {}, verdict, why), evidence && muted(evidence),
    page.carried_from && element("p", {}, `This run carried it over, so that is what it answered on ${page.carried_from}.`),
    Boolean(page.is_live) && element("p", {}, page.left_out && "It is still in the live sitemap. ", dateSentence(page)),
    page.is_live === 0 && !page.left_out && element("p", {}, "It is not in a live sitemap yet."),
    clickPath(page));
}

function dateSentence({ lastmod, moved_by }) {
  if (!lastmod) return "It has no date there, since it states none and no edit has been seen.";
  const date = `Its date there is ${lastmod.slice(0, 10)}`;
  return moved_by ? `${date}. What last moved it: ${moved_by}.` : `${date}, as first stated. No edit has been seen since.`;
}

function clickPath(page) {
  const path = new Set();
  for (let step = site.byId[page.via_id]; step && !path.has(step); step = site.byId[step.via_id]) path.add(step);
  const steps = [...path].reverse().map((step, place) => [place > 0 && " → ", urlLink(step.url)]);
  return steps.length > 0 && muted("Reached through ", steps);
}

async function changesCard(page) {
  if (!facts.compared_with) return null;
  const own = async (name) => (await tableRows(name)).filter((row) => row.page.url === page.url);
  const told = (label, text) => element("p", {}, element("strong", {}, label), text && `: ${text}`);
  const lines = [
    ...(await own("changes")).map((row) =>
      told(textOf(row, columnOf("changes", "change")), [row.before, row.after].filter(Boolean).join(" → "))),
    ...(page.edit ? [told("Edited", page.edit)] : []),
    ...(await own("fixed")).map((row) => told(textOf(row, columnOf("fixed", "fate")), facts.rules[row.rule].title)),
  ];
  const nothing = page.carried_from ? "This run did not request it, so cannot tell." : `Nothing since ${facts.compared_with}.`;
  return card("What changed", lines.length ? items(lines) : muted(nothing));
}

// Every column of the table of pages, so that a new one shows here too.
function factsCard(page) {
  const columns = views.get("pages").columns.filter(({ key }) => !TOLD_ELSEWHERE.includes(key) && !isEmpty(page[key]));
  return card("Facts", element("dl", {},
    columns.map((column) => [element("dt", {}, column.label), element("dd", {}, nodeOf(page, column))])));
}

function linksCard(name, page, rows) {
  const view = views.get(name);
  if (!rows.length) return card(view.title, muted(facts.is_large ? "None with a fault." : "None."));
  const columns = view.columns.filter((column) => column.is_shown);
  const byUrl = [...grouped(sorted(view, rows), (row) => row.url).values()];
  const total = `${count(rows.length, "link")} ${name === "links-in" ? "from" : "to"} ${count(byUrl.length, "URL")}`;
  return card(view.title,
    tableOf(view, columns, byUrl.slice(0, LINKS_SHOWN).map(([first]) => first)),
    element("p", { class: "more" }, link(addressOf(name, { url: asParam(page.url) }), `List, filter or download ${total}`)));
}
