// The tabs and the filters. They are set from the address each time, so they cannot disagree with what is shown.
import { addressOf, changed, filtered, go, here } from "./address.js";
import { isEmpty, kindOf, textOf } from "./cells.js";
import { facts, once } from "./data.js";
import { byId, element, number } from "./dom.js";
import { folderRows, folderTree } from "./folders.js";
import { site } from "./site.js";

const SEVERITIES = [["error", "Errors"], ["error,warning", "Errors and warnings"], ["warning", "Warnings"], ["notice", "Notices"]];
const MAX_FOLDERS_OFFERED = 300;
const NOT_FILTERS = ["url", "sort", "columns", "page"];

export function showTabs(current) {
  const views = facts.views.filter((view) => view.is_tab && (!view.is_optional || facts.sizes[view.name]));
  const tabs = [{ name: "overview", title: "Overview" }, ...views].map(({ name, title }) =>
    element("a", { href: filtered(name), id: `tab-${name}`, "aria-current": name === current && "page" }, title));
  byId("tabs").replaceChildren(...tabs);
  byId(`tab-${current}`)?.scrollIntoView({ block: "nearest", inline: "nearest", container: "nearest" });
}

// The fields that take typing are made once, so that no keystroke is lost while a list is redrawn.
const typed = once(() => {
  // The first letter of a search is a step that Back undoes; the rest are not.
  const oninput = ({ target }) => go(changed({ q: target.value }), { replace: "q" in here().params });
  const search = element("input", { type: "search", id: "search", title: "Press / to search", "aria-keyshortcuts": "/", oninput });
  const onchange = ({ target }) => go(changed({ folder: target.value.trim() }));
  const folder = element("input", { id: "folder", list: "folders", placeholder: "Whole site", onchange });
  const folders = element("datalist", { id: "folders" });
  folder.addEventListener("focus", () => {
    const rows = folderRows(folderTree(site.pages)).sort((one, other) => other.pages - one.pages);
    folders.append(...rows.slice(0, MAX_FOLDERS_OFFERED).map((row) => element("option", { value: row.folder })));
  }, { once: true });
  const fields = { search: field("Search", search), folder: field("Folder", folder), rest: element("div") };
  byId("filters").append(fields.search, fields.folder, folders, fields.rest);
  byId("filters").onsubmit = (event) => event.preventDefault();
  return fields;
});

// `view` is null on the overview. `rows` are those from which the view's own filters pick.
export function showFilters(view, params, rows = []) {
  const fields = typed();
  const isAboutUrls = view?.is_about_urls ?? true;
  fields.search.hidden = !view;
  fields.folder.hidden = !isAboutUrls;
  setValue(byId("search"), params.q ?? "");
  setValue(byId("folder"), params.folder ?? "");
  const sections = facts.sections.map((name) => [name, name]);
  const isOffered = (column) => column.is_shown && rows.some((row) => !isEmpty(row[column.key]));
  const own = (view?.columns ?? []).filter((column) => column.is_filter && (params[column.key] || isOffered(column)));
  const controls = [
    isAboutUrls && (sections.length || params.section) && choice("section", "Section", sections, params),
    isAboutUrls && choice("severity", "Severity", SEVERITIES, params),
    ...own.map((column) => choice(column.key, column.label, optionsOf(column, rows, params[column.key]), params)),
    isAboutUrls && (facts.compared_with || params.new) && onlyNew(params),
    Object.keys(params).some((key) => !NOT_FILTERS.includes(key)) && clearLink(params),
  ];
  fields.rest.replaceChildren(...controls.filter(Boolean));
}

// To set the same text again would end an input method's composition.
function setValue(input, value) {
  if (input.value !== value) input.value = value;
}

function field(label, control) {
  return element("div", { class: "field" }, element("label", { for: control.id }, label), control);
}

function choice(key, label, options, params) {
  const value = params[key] ?? "";
  const all = [["", "All"], ...options];
  if (!all.some(([known]) => known === value)) all.push([value, value]);
  const onchange = ({ target }) => go(changed({ [key]: target.value }));
  const select = element("select", { id: `filter-${key}`, onchange },
    all.map(([known, text]) => element("option", { value: known }, text)));
  select.value = value;
  return field(label, select);
}

function optionsOf(column, rows, chosen) {
  const counts = new Map();
  for (const row of rows) {
    const value = row[column.key];
    if (!isEmpty(value)) counts.set(String(value), (counts.get(String(value)) ?? 0) + 1);
  }
  if (chosen && !counts.has(chosen)) counts.set(chosen, 0);
  const keyOf = (value) => kindOf(column).sortKey(value, column);
  const values = [...counts.keys()].sort((one, other) => (keyOf(one) < keyOf(other) ? -1 : 1));
  return values.map((value) => [value, `${textOf({ [column.key]: value }, column)} (${number(counts.get(value))})`]);
}

function onlyNew(params) {
  const onchange = ({ target }) => go(changed({ new: target.checked ? 1 : null }));
  const box = element("input", { type: "checkbox", id: "only-new", checked: Boolean(params.new) && "", onchange });
  return element("label", { class: "check" }, box, "Only new");
}

function clearLink({ url, sort, columns }) {
  return element("a", { class: "check", href: addressOf(here().name, { url, sort, columns }) }, "Clear filters");
}
