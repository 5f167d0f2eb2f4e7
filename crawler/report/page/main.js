// Shows the view that the address names, and keeps the reader's focus and place in the page.
import { here } from "./address.js";
import { showFilters, showTabs } from "./controls.js";
import { facts, views } from "./data.js";
import { byId, element, plain } from "./dom.js";
import { listView } from "./list.js";
import { loadOverview, overview, paper } from "./overview.js";
import { pageView } from "./page.js";
import { loadSite } from "./site.js";

const SAVE_AFTER_MILLIS = 100;
let drawn = null; // the address that is on screen
let saving;

async function draw() {
  clearTimeout(saving);
  const hash = location.hash;
  const { name: asked, params } = here();
  const view = views.get(asked) ?? null;
  const name = view || asked === "page" ? asked : "overview";
  let content;
  if (view) content = await listView(view, params);
  else content = name === "page" ? await pageView(params) : overview(params);
  if (hash !== location.hash) return; // the reader has moved on

  const focusedId = document.activeElement?.id;
  showTabs(name);
  byId("verdict").hidden = name !== "overview" && name !== "leaving";
  byId("filters").hidden = name === "page";
  showFilters(view, params, content.offered);
  byId("view").replaceChildren(element("div", { class: "stack" }, content.nodes));
  document.title = plain(`${content.title} · ${facts.title}`);
  byId("announcer").textContent = content.status;
  settle({ hash, name, params }, focusedId);
}

// A new view starts at its heading, a new page of rows at its first row, and Back where the reader was.
function settle(address, focusedId) {
  const before = drawn;
  drawn = address;
  const isNewView = address.name !== before?.name || ["url", "cause"].some((key) => address.params[key] !== before.params[key]);
  const isNewPage = !isNewView && address.params.page && address.params.page !== before.params.page;
  if (isNewView) {
    if (before) focusContent();
    scrollTo(0, 0);
  } else if (isNewPage) {
    byId("shown").focus({ preventScroll: true });
    byId("list").scrollIntoView();
  } else if (focusedId && byId(focusedId)) {
    byId(focusedId).focus({ preventScroll: true });
  } else {
    focusContent();
  }
  if (history.state) scrollTo(0, history.state.scrollY);
}

function focusContent() {
  byId("view").querySelector("h2").focus({ preventScroll: true });
}

function savePlace() {
  clearTimeout(saving);
  if (drawn?.hash === location.hash) history.replaceState({ scrollY }, "");
}

function onKey(event) {
  if (event.key === "/" && !event.target.matches("input, select") && byId("search").offsetParent) {
    event.preventDefault();
    byId("search").select();
  }
}

async function start() {
  history.scrollRestoration = "manual";
  await loadSite();
  await loadOverview();
  addEventListener("hashchange", draw);
  addEventListener("keydown", onKey);
  addEventListener("click", savePlace);
  addEventListener("scroll", () => {
    clearTimeout(saving);
    saving = setTimeout(savePlace, SAVE_AFTER_MILLIS);
  });
  addEventListener("beforeprint", () => byId("paper").replaceChildren(element("div", { class: "stack" }, paper())));
  addEventListener("afterprint", () => byId("paper").replaceChildren());
  Object.assign(byId("print"), { hidden: false, onclick: () => print() });
  Object.assign(byId("skip"), { hidden: false, onclick: focusContent });
  await draw();
}

start().catch((error) => {
  byId("view").prepend(element("p", { class: "cut", role: "alert" }, `The lists cannot be shown in this browser: ${error}`));
  throw error;
});
