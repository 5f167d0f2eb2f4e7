// Which rows the filters in an address let through.
import { facts, short } from "./data.js";
import { LEVELS, NEW, mark, newMark } from "./site.js";

// "blog" and a pasted URL both mean the folder /blog/, which /blog-old/ is not in.
export function folderOf(text = "") {
  const path = short(text.trim());
  return path ? `/${path}/`.replace(/^\/+/, "/").replace(/\/+$/, "/") : "";
}

export const isNarrowed = (params) => Boolean(params.section || params.folder || params.severity || params.new);

// A test of a row's marks.
export function severityTest(params) {
  if (!params.severity) return (row) => !params.new || (row.marks & NEW) !== 0;
  const severities = params.severity.split(",").filter((severity) => Object.hasOwn(LEVELS, severity));
  const wanted = severities.map(params.new ? newMark : mark).reduce((marks, one) => marks | one, 0);
  return (row) => (row.marks & wanted) !== 0;
}

// A test of a row's URL. A faulty link is also wherever a page has it, since that is where it is mended.
function placeTest({ section, folder: typed }) {
  const folder = folderOf(typed);
  if (!section && !folder) return () => true;
  const ownPage = folder.slice(0, -1);
  const isInFolder = (path) => !folder || path.startsWith(folder) || path === ownPage;
  const holds = (row) => (!section || row.section === section) && isInFolder(row.page.path);
  const verdicts = new Map(); // a menu's pages come up again with each of its links
  const holdsAny = ({ pages }) => {
    if (!verdicts.has(pages)) verdicts.set(pages, pages.some(holds));
    return verdicts.get(pages);
  };
  return (row) => holds(row) || Boolean(row.linkers && facts.rules[row.rule].is_about_links && row.linkers.some(holdsAny));
}

export function narrowed(rows, params) {
  if (!isNarrowed(params)) return rows;
  const hasSeverity = severityTest(params);
  const isInPlace = placeTest(params);
  return rows.filter((row) => hasSeverity(row) && isInPlace(row));
}
