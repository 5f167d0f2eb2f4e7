// The links that stand on most pages. A small menu or footer is stored with each page's own links, so only a count tells.
import { facts, grouped } from "./data.js";
import { site } from "./site.js";

const keyOf = (set, index) => `${set.target_ids[index]} ${set.anchors[index]}`;

// A test of the link at one index of a set.
export function templateLinkTest(sets) {
  const fewest = facts.pages_of_a_template_link;
  const pagesOfSet = grouped(site.urls.flatMap((page) => [page.links_id, page.menu_id]), (id) => id);
  const pagesWith = (set) => pagesOfSet.get(set.id)?.length ?? 0;

  // Anchors are compared only where the target has enough links, which few have.
  const linksTo = new Map();
  for (const set of sets) {
    const pages = pagesWith(set);
    for (const id of set.target_ids) linksTo.set(id, (linksTo.get(id) ?? 0) + pages);
  }
  const pagesOfLink = new Map();
  for (const set of sets) {
    const indexes = [...set.target_ids.keys()].filter((index) => linksTo.get(set.target_ids[index]) >= fewest);
    for (const key of new Set(indexes.map((index) => keyOf(set, index)))) {
      pagesOfLink.set(key, (pagesOfLink.get(key) ?? 0) + pagesWith(set));
    }
  }
  return (set, index) => pagesOfLink.get(keyOf(set, index)) >= fewest;
}
