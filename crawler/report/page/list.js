// Any view that views.py declares: its heading, its table, the choice of columns, the download and the pager.
import { addressOf, changed, filtered, fromParam, go } from "./address.js";
import { isEmpty, kindOf, nodeOf, severityTag, urlLink } from "./cells.js";
import { download } from "./csv.js";
import { facts } from "./data.js";
import { element, heading, link, muted, number } from "./dom.js";
import { folderTree } from "./folders.js";
import { narrowed } from "./filter.js";
import { structurePicture } from "./pictures.js";
import { rowsOf } from "./rows.js";
import { selected } from "./select.js";
import { causes, site } from "./site.js";
import { visitCharts } from "./visits.js";

const PAGE_SIZE = 50;

export async function listView(view, params) {
  const offered = await rowsOf(view, params);
  const rows = selected(view, offered, params);
  const available = view.columns.filter((column) => !offered.length || column.key in offered[0]);
  const chosen = available.filter((column) => params.columns?.split(",").includes(column.key));
  const usual = available.filter((column) => column.is_shown && offered.some((row) => !isEmpty(row[column.key])));
  const columns = chosen.length ? chosen : usual;
  const lastPage = Math.max(Math.ceil(rows.length / PAGE_SIZE), 1);
  const page = Math.min(Math.max(parseInt(params.page) || 1, 1), lastPage);
  const first = (page - 1) * PAGE_SIZE;
  const shown = rows.slice(first, first + PAGE_SIZE);
  const range = `${number(first + 1)} to ${number(first + shown.length)} of ${number(rows.length)}`;
  const status = rows.length ? range : "Nothing to show";
  const save = () => download(view, available, rows);

  const bar = element("div", { class: "bar" },
    element("p", { id: "shown", tabindex: -1 }, status),
    columnChooser(available, columns),
    element("button", { class: "button", onclick: save, disabled: !rows.length && "" }, "Download CSV"));
  const body = rows.length ? tableOf(view, columns, shown, params.sort ?? "") : emptyNote(view, params);
  const nodes = [
    element("div", { class: "intro" }, heading(view.title), muted(view.about)),
    scopeNote(view, params),
    cutNotes(view.name),
    view.name === "structure" && structurePicture(folderTree(narrowed(site.pages, params), params.folder)),
    view.name === "visits" && visitCharts(),
    element("div", { class: "card", id: "list" }, bar, body, lastPage > 1 && pager(page, lastPage)),
  ];
  return { title: view.title, nodes, status, offered };
}

// Without `sort`, the headings are not buttons. The roles are stated because a phone's layout would take them away.
export function tableOf(view, columns, rows, sort) {
  const classOf = (column) =>
    [`is-${column.kind}`, kindOf(column).isNumber && "numeric", !column.is_on_phone && "wide-only"].filter(Boolean).join(" ");
  const head = columns.map((column) => {
    const direction = { [column.key]: "ascending", [`-${column.key}`]: "descending" }[sort];
    const attributes = { scope: "col", role: "columnheader", class: classOf(column), "aria-sort": direction };
    return element("th", attributes, sort === undefined ? column.label : sortButton(column, sort));
  });
  const hasOwnColumn = (key) => columns.some((column) => column.key === key);
  const cell = (row, column) => element("td", { role: "cell", class: classOf(column) },
    nodeOf(row, column),
    !isEmpty(row[column.below]) && !hasOwnColumn(column.below) && muted(row[column.below]));
  const body = rows.map((row) => element("tr", { role: "row" }, columns.map((column) => cell(row, column))));
  return element("div", { class: "scroll" },
    element("table", { role: "table", "aria-label": view.title },
      element("thead", {}, element("tr", { role: "row" }, head)), element("tbody", {}, body)));
}

function sortButton(column, sort) {
  const directions = [column.key, `-${column.key}`];
  const [first, second] = kindOf(column).descendsFirst ? directions.reverse() : directions;
  const onclick = () => go(changed({ sort: sort === first ? second : first }));
  return element("button", { id: `sort-${column.key}`, onclick }, column.label);
}

function columnChooser(available, columns) {
  const onchange = ({ currentTarget }) => {
    const keys = [...currentTarget.querySelectorAll(":checked")].map((box) => box.value);
    go(changed({ columns: keys.join(",") }));
  };
  const box = (column) => element("label", {},
    element("input", { type: "checkbox", id: `column-${column.key}`, value: column.key, checked: columns.includes(column) && "" }),
    column.label);
  const isInUse = document.activeElement?.id.startsWith("column-");
  return element("details", { class: "chooser wide-only", open: isInUse && "" },
    element("summary", { class: "button" }, "Columns"), element("div", { onchange }, available.map(box)));
}

function pager(page, lastPage) {
  const step = (to, text) =>
    to >= 1 && to <= lastPage ? link(changed({ page: to }), text) : element("span", { class: "muted" }, text);
  return element("nav", { class: "pager", "aria-label": "Pages of this list" },
    step(page - 1, "Previous"), `Page ${number(page)} of ${number(lastPage)}`, step(page + 1, "Next"));
}

function emptyNote(view, params) {
  const { url, sort, columns, page, ...filters } = params;
  if (!Object.keys(filters).length) return muted("This list is empty.");
  return muted("No row matches these filters. ", link(addressOf(view.name, { url }), "Show all rows"));
}

// What the list is about, where the address names one cause, problem or URL.
function scopeNote(view, params) {
  const cause = causes.get(params.cause);
  const ruleId = cause?.rule ?? params.rule;
  const rule = Object.hasOwn(facts.rules, ruleId) && facts.rules[ruleId];
  if (!rule && !params.url) return null;
  const offersLinks = view.name === "findings" && rule.is_about_links;
  return element("section", { class: "card scope" },
    rule && element("h3", {}, severityTag(rule.severity), " ", cause?.sentence ?? rule.title),
    params.url && element("p", {}, urlLink(fromParam(params.url))),
    rule && element("p", {}, `${rule.why} `, element("strong", {}, rule.fix), rule.limit && ` The limit is ${rule.limit}.`),
    element("p", { class: "actions" },
      offersLinks && link(filtered("faulty-links", { cause: params.cause, rule: params.rule }), "List the pages that hold these links"),
      view.is_tab && link(filtered(view.name), `Show all ${view.title.toLowerCase()}`)));
}

export function cutNotes(name) {
  return facts.cuts.filter((cut) => cut.views.includes(name)).map(({ text, command }) =>
    element("p", { class: "cut" }, `${text} For the rest, run `, element("code", {}, command)));
}
