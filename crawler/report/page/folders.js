// The site's folders, and how healthy the pages in each are.
import { facts, short } from "./data.js";
import { count, number } from "./dom.js";
import { folderOf } from "./filter.js";
import { toneOf } from "./site.js";

const LEVELS_KEPT = 3;

export const blankTally = () => ({ pages: 0, error: 0, warning: 0, shared: 0, good: 0, muted: 0 });

export function addToTally(tally, tone) {
  tally.pages += 1;
  tally[tone] += 1;
}

const newFolder = (folder) => ({ ...blankTally(), folder, children: new Map() });

// The tree below `top`. Pages that were not fetched count too, so that each number is that of the list it leads to.
export function folderTree(pages, top) {
  const root = newFolder(folderOf(top) || short(facts.root));
  for (const page of pages) {
    const tone = toneOf(page);
    addToTally(root, tone);
    if (!page.path.startsWith(root.folder)) continue;
    const names = page.path.slice(root.folder.length).split("?")[0].split("/").slice(0, -1);
    let folder = root;
    for (const name of names.slice(0, LEVELS_KEPT)) {
      if (!folder.children.has(name)) folder.children.set(name, newFolder(`${folder.folder}${name}/`));
      folder = folder.children.get(name);
      addToTally(folder, tone);
    }
  }
  return root;
}

// The largest first. A folder with one page is only that page's address.
export function subfolders(folder) {
  return [...folder.children.values()].filter((child) => child.pages > 1).sort((one, other) => other.pages - one.pages);
}

export function folderRows(folder) {
  if (!folder.pages) return [];
  return [{ ...folder, verdict: healthOf(folder) }, ...subfolders(folder).flatMap(folderRows)];
}

export function healthOf(tally) {
  if (tally.error) return `${number(tally.error)} of ${count(tally.pages, "page")} with errors`;
  if (tally.warning) return `${number(tally.warning)} of ${count(tally.pages, "page")} with warnings`;
  return `${count(tally.pages, "page")}, ${tally.shared ? "only site-wide warnings" : "no fault"}`;
}
