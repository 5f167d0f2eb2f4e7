// The site's URLs and findings, tied to each other.
import { facts, once, short, table, views } from "./data.js";

export const LEVELS = { error: 3, warning: 2, notice: 1 };
const SPEEDS = Object.keys(views.get("pages").columns.find(({ key }) => key === "speed").words).map(Number);
const SITE_WIDE_PERCENT = 80; // of the site's weight, which a cause touches

// A row's `marks` has a bit for each severity that it has, and one for each of which it has something new.
export const mark = (severity) => 1 << LEVELS[severity];
export const newMark = (severity) => 8 << LEVELS[severity];
export const NEW = 1; // it is new, whatever its severity

export const causes = new Map(facts.causes.map((cause, place) => [cause.id, { ...cause, place }]));
export const site = { urls: [], pages: [], findings: [], faultyLinks: [], byId: [] };

const byUrl = once(() => new Map(site.urls.map((record) => [record.url, record])));

function blankRecord() {
  return {
    url: "", section: "", path: "", page: null, answer: "none", listing: null, redirect: null, kilobytes: null,
    speed: null, findings: null, marks: 0, level: 0, own_level: 0, gravity: 0, error: 0, warning: 0, notice: 0,
    has_own_warning: false,
  };
}

function blankFinding() {
  return {
    page: null, url: "", section: "", rule: "", severity: "", sentence: "", place: 0, level: 0, is_new: false, marks: 0,
    linkers: null, fix: "",
  };
}

// What is known of a URL, which may be no more than its address.
export function recordOf(url) {
  return byUrl().get(url) ?? byUrl().get(url.split("#")[0]) ?? strayRecord(url);
}

function strayRecord(url) {
  const record = { ...blankRecord(), url, path: short(url) };
  record.page = record;
  return record;
}

export async function loadSite() {
  const [urls, moreUrls, findings, faultyLinks] = await Promise.all([
    table("urls", blankRecord), table("more_urls", blankRecord), table("findings", blankFinding), table("faulty_links"),
  ]);
  site.urls = urls.concat(moreUrls);
  site.pages = urls.filter((record) => record.role === "page");
  site.findings = findings;
  for (const record of site.urls) site.byId[record.id] = record;
  site.urls.forEach(completeRecord);
  findings.forEach(completeFinding);
  findings.sort((one, other) =>
    other.is_new - one.is_new || other.level - one.level || other.clicks - one.clicks || other.linked - one.linked);
  tieLinks(faultyLinks);
}

function completeRecord(record) {
  record.page = record;
  record.path = short(record.url);
  record.answer = record.status ?? "none";
  if (record.role === "page") record.listing = record.left_out ?? "listed";
  if (record.canonical === "") record.canonical = record.url;
  if (record.redirect_id) record.redirect = site.byId[record.redirect_id]?.url;
  if (record.size) record.kilobytes = Math.ceil(record.size / 1000);
  if (record.status && Number.isFinite(record.millis)) record.speed = SPEEDS.find((most) => record.millis <= most);
}

function completeFinding(finding) {
  const cause = causes.get(finding.cause);
  const rule = facts.rules[cause.rule];
  // One that stands for many pages has the site's address, and is no fault of the home page.
  const page = rule.rewritten ? strayRecord(finding.part) : (site.byId[finding.id] ?? recordOf(finding.part));
  finding.page = page;
  finding.url = finding.id ? page.url + finding.part : finding.part;
  finding.section = page.section;
  finding.rule = cause.rule;
  finding.severity = cause.severity;
  finding.sentence = cause.sentence;
  finding.fix = rule.fix;
  finding.place = cause.place;
  finding.first_seen ??= facts.crawled;
  finding.is_new = finding.state === "new";
  if (finding.is_new && !facts.compared_with) finding.state = null; // on a first audit it would say nothing
  finding.level = finding.state === "accepted" ? 0 : LEVELS[cause.severity];
  finding.marks = mark(cause.severity) | (finding.is_new ? NEW | newMark(cause.severity) : 0);
  (page.findings ??= []).push(finding);
  page.own_level = Math.max(page.own_level, finding.level);
  countAgainst(page, finding);
}

// One link in a shared menu, or on most pages, would colour the whole site, so it counts against its target alone.
function tieLinks(groups) {
  const keyOf = (id, rule, part) => `${id} ${rule} ${part}`;
  const linked = site.findings.filter((finding) => finding.linked);
  const byKey = new Map(linked.map((finding) => [keyOf(finding.id, finding.rule, finding.part), finding]));
  for (const group of groups) {
    const pages = group.page_ids.map((id) => site.byId[id]);
    for (const [id, rule, part, anchor] of group.links) {
      const finding = byKey.get(keyOf(id, rule, part));
      if (!finding) continue; // the settings ignore it
      const isShared = pages.length > 1 || finding.linked >= facts.pages_of_a_template_link;
      const link = { finding, pages, anchor, isShared };
      (finding.linkers ??= []).push(link);
      if (!facts.rules[rule].is_about_links) continue;
      site.faultyLinks.push(link);
      if (!isShared && pages[0] !== finding.page) countAgainst(pages[0], finding);
    }
  }
}

function countAgainst(record, finding) {
  if (finding.state === "accepted") return;
  record[finding.severity] += 1;
  record.marks |= finding.marks;
  record.has_own_warning ||= finding.severity === "warning" && causes.get(finding.cause).weight < SITE_WIDE_PERCENT;
  record.level = Math.max(record.level, finding.level);
  // The worst level decides; then whether the fault is the page's own; then how many faults there are.
  const faults = Math.min(100 * record.error + 10 * record.warning + record.notice, 9999);
  record.gravity = 100_000 * record.level + 10_000 * record.own_level + faults;
}

// A warning that the whole site has gets a paler tone, or it would hide where the rest are.
export function toneOf(record) {
  if (record.error) return "error";
  if (record.warning) return record.has_own_warning ? "warning" : "shared";
  return record.listing === "listed" ? "good" : "muted";
}
