// The address after "#" is the page's whole state, as in #pages?folder=/blog/&sort=-words.
import { facts } from "./data.js";

const SHARED = ["section", "folder", "severity", "new"]; // the filters that follow the reader from tab to tab

export function here() {
  const [name, ...query] = location.hash.slice(1).split("?");
  return { name: name || "overview", params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function addressOf(name, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value !== "" && value !== null && value !== undefined);
  const query = new URLSearchParams(given).toString().replaceAll("%2F", "/").replaceAll("%2C", ",");
  return query ? `#${name}?${query}` : `#${name}`;
}

export const sharedFilters = (params = here().params) => Object.fromEntries(SHARED.map((key) => [key, params[key]]));

// Another view, under the filters that are on.
export const filtered = (name, params = {}) => addressOf(name, { ...sharedFilters(), ...params });

// This view with some parameters changed, from its first page of rows.
export function changed(changes) {
  const { name, params } = here();
  return addressOf(name, { ...params, page: null, ...changes });
}

// The address names a URL of the site by its path.
export const asParam = (url) => (url.startsWith(`${facts.origin}/`) ? url.slice(facts.origin.length) : url);
export const fromParam = (text = "") => (text.startsWith("/") ? facts.origin + text : text);
export const pageAddress = (url) => addressOf("page", { url: asParam(url) });

export function go(address, { replace = false } = {}) {
  if (replace) location.replace(address);
  else location.hash = address;
}
