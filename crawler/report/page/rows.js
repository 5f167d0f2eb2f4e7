// The rows of each view, under the shared filters. A view that is not named here shows the table of its own name.
import { fromParam } from "./address.js";
import { facts, grouped, once, table } from "./data.js";
import { isNarrowed, narrowed, severityTest } from "./filter.js";
import { folderRows, folderTree } from "./folders.js";
import { LEVELS, NEW, causes, mark, newMark, recordOf, site } from "./site.js";
import { templateLinkTest } from "./template_links.js";

const SINCE_LAST_RUN = ["changes", "fixed", "leaving", "rewritten"]; // the tables whose rows are all new
const loaded = new Map();
const linkSets = once(async () => new Map((await table("link_sets")).map((set) => [set.id, set])));
const templateLinks = once(async () => templateLinkTest([...(await linkSets()).values()]));

const SOURCES = {
  causes: causeRows,
  findings: findingRows,
  "faulty-links": faultyLinkRows,
  pages: (params) => narrowed(site.pages, params),
  files: (params) => narrowed(site.urls.filter((record) => record.role !== "page"), params),
  structure: (params) => folderRows(folderTree(narrowed(site.pages, params), params.folder)),
  "links-in": async (params) => narrowed(await linksIn(recordOf(fromParam(params.url))), params),
  "links-out": async (params) => narrowed(await linksOut(recordOf(fromParam(params.url))), params),
};

export async function rowsOf(view, params) {
  if (Object.hasOwn(SOURCES, view.name)) return SOURCES[view.name](params);
  const rows = await tableRows(view.name);
  return view.is_about_urls ? narrowed(rows, params) : rows;
}

export function tableRows(name) {
  if (!loaded.has(name)) loaded.set(name, table(name).then((rows) => rows.map((row) => tied(row, name))));
  return loaded.get(name);
}

// A row with a URL takes its place and health from that page. One with a rule takes its severity from the rule.
function tied(row, name) {
  if (!row.url) return row;
  const page = recordOf(row.url);
  Object.assign(row, { page, section: row.section ?? page.section, gravity: page.gravity, marks: page.marks });
  if (row.rule) {
    row.severity = facts.rules[row.rule].severity;
    row.level = LEVELS[row.severity];
    row.marks = mark(row.severity);
  }
  if (SINCE_LAST_RUN.includes(name)) {
    const severities = Object.keys(LEVELS).filter((severity) => row.marks & mark(severity));
    row.marks = severities.reduce((marks, severity) => marks | newMark(severity), row.marks | NEW);
  }
  return row;
}

function findingRows(params) {
  const rows = narrowed(site.findings, params);
  return params.cause ? rows.filter((finding) => finding.cause === params.cause) : rows;
}

// In the audit's own order. With no filter the counts are the audit's too, so they are right where a list is cut.
export function causeRows(params) {
  const findingsOf = grouped(narrowed(site.findings, params), (finding) => finding.cause);
  const rows = [...causes.values()].map((cause) => {
    const found = findingsOf.get(cause.id) ?? [];
    const howMany = (state) => found.filter((finding) => finding.state === state).length;
    const counts = isNarrowed(params)
      ? { count: found.length, fresh: howMany("new"), accepted: howMany("accepted") }
      : { count: cause.findings, fresh: cause.new };
    if (!facts.compared_with) counts.fresh = null;
    return { ...cause, ...counts, found, fix: facts.rules[cause.rule].fix, example: found[0]?.url };
  });
  return rows.filter((row) => row.count);
}

function faultyLinkRows(params) {
  const target = params.url && fromParam(params.url);
  const findings = target ? (recordOf(target).findings ?? []).filter(({ url }) => url === target) : null;
  const links = findings ? findings.flatMap((finding) => finding.linkers ?? []) : site.faultyLinks;
  const hasSeverity = severityTest(params);
  const rows = [];
  for (const { finding, pages, anchor } of links) {
    if (!hasSeverity(finding) || (params.cause && finding.cause !== params.cause)) continue;
    const { url: target, rule, severity, detail, state, level, is_new, place, marks } = finding;
    for (const page of pages) {
      const { url, section } = page;
      rows.push({ page, url, section, anchor, target, rule, severity, detail, state, level, is_new, place, marks });
    }
  }
  return narrowed(rows, params);
}

function linkRow(page, kind, anchor, place) {
  const { url, section, marks, gravity, own_level, rank, answer } = page;
  return { page, url, section, marks, gravity, own_level, rank, answer, kind, anchor, place };
}

const setsOf = (page) => [[page.links_id, "content"], [page.menu_id, "menu"]];

export async function linksOut(page) {
  const sets = await linkSets();
  const isOfTemplate = await templateLinks();
  const rows = [];
  if (facts.is_large) {
    for (const { finding, pages, anchor } of site.faultyLinks) {
      if (pages.includes(page)) rows.push(linkRow(finding.page, null, anchor, null));
    }
  }
  for (const [id, place] of setsOf(page)) {
    const set = sets.get(id);
    set?.target_ids.forEach((targetId, index) => {
      const target = site.byId[targetId];
      if (target) rows.push(linkRow(target, set.kinds[index], set.anchors[index], isOfTemplate(set, index) ? "menu" : place));
    });
  }
  return withoutRepeats(rows);
}

export async function linksIn(target) {
  const rows = [];
  if (facts.is_large) {
    for (const { pages, anchor } of (target.findings ?? []).flatMap((finding) => finding.linkers ?? [])) {
      for (const page of pages) rows.push(linkRow(page, null, anchor, null));
    }
  }
  const isOfTemplate = await templateLinks();
  const linksOfSet = new Map();
  for (const set of (await linkSets()).values()) {
    if (!set.target_ids.includes(target.id)) continue;
    const indexes = [...set.target_ids.keys()].filter((index) => set.target_ids[index] === target.id);
    linksOfSet.set(set.id, indexes.map((index) => [set.kinds[index], set.anchors[index], isOfTemplate(set, index)]));
  }
  for (const page of site.urls) {
    if (page === target) continue;
    if (page.redirect === target.url) rows.push(linkRow(page, "redirect", "", null));
    for (const [id, place] of setsOf(page)) {
      for (const [kind, anchor, isShared] of linksOfSet.get(id) ?? []) rows.push(linkRow(page, kind, anchor, isShared ? "menu" : place));
    }
  }
  return withoutRepeats(rows);
}

// Links that differ only in their fragment look the same in a list.
function withoutRepeats(rows) {
  return [...new Map(rows.map((row) => [`${row.page.id} ${row.kind} ${row.place} ${row.anchor}`, row])).values()];
}
