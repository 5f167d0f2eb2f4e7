// Runs before the page's own scripts. It tells the crawler whether the page is still at work, and reads its DOM.
(() => {
  if (window === top && location.protocol.startsWith("http")) {
    // What the tab's last page may have left. The rest is wiped from outside.
    window.name = "";
    try { sessionStorage.clear(); } catch { /* a sandboxed page has none */ }
  }
  const now = performance.now.bind(performance), later = setTimeout, cancel = clearTimeout;
  const timers = new Set();
  let changedAt = 0, mayWake = false;
  new MutationObserver(() => (changedAt = now())).observe(document, { childList: true, characterData: true, subtree: true });
  window.setTimeout = (action, delay, ...rest) => {
    const id = later(action, delay, ...rest);
    if (!(delay > 2000)) {
      timers.add(id);
      later(() => timers.delete(id), delay);
    } else mayWake = true;
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    cancel(id);
  };
  // A slow timer or an interval may never end, and an import() cannot be seen, so only an unready page waits for them.
  const repeat = setInterval;
  window.setInterval = (...all) => ((mayWake = true), repeat(...all));
  const isBlank = () => !document.querySelector("a[href]") && (document.body?.innerText ?? "").trim().split(/\s+/, 8).length < 8;
  const signs = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),[class*=spinner i],[class*=skeleton i],.loading,.loader";
  const isLoading = () => {
    const main = document.querySelector("main,[role=main]"), content = main ?? document.body;
    if (!content) return true;
    const text = content.innerText.trim(), isShort = text.split(/\s+/, 60).length < 60;
    if (main && !text && !main.querySelector("img,svg,canvas,video,iframe,form")) return true;
    return isShort && (/^loading(.{0,30}(…|\.\.\.))?$/im.test(text) || [...content.querySelectorAll(signs)].some((node) => node.checkVisibility()));
  };
  // On a busy machine the crawler hears of a request late, so the page counts its own.
  let asking = 0;
  const answered = () => ((asking -= 1), (changedAt = now())), ask = fetch, send = XMLHttpRequest.prototype.send;
  window.fetch = (...all) => ((asking += 1), ask(...all).finally(answered));
  XMLHttpRequest.prototype.send = function (...all) {
    asking += 1;
    this.addEventListener("loadend", answered, { once: true });
    return send.apply(this, all);
  };
  addEventListener("load", () => (changedAt = now()));
  window.open = () => null;
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  const shadows = (root) => [...root.querySelectorAll("*")].filter((node) => node.shadowRoot)
    .map((node) => node.shadowRoot.innerHTML + shadows(node.shadowRoot)).join("");
  Object.defineProperty(window, "__nightmap", { value: {
    quietMillis: () => {
      const isWaiting = document.readyState !== "complete" || (isBlank() && (mayWake || !document.body?.innerText));
      return timers.size || asking || isWaiting || isLoading() ? 0 : now() - changedAt;
    },
    isLoading,
    html: (most) => {
      for (const node of document.querySelectorAll("noscript")) node.remove();
      // Parsed again, any other element would end the head early.
      for (const node of document.querySelectorAll("head > :not(title,meta,link,base,script,style)")) node.remove();
      const html = "<!doctype html>" + (document.documentElement?.outerHTML ?? "") + shadows(document);
      return html.length > most ? null : html.toWellFormed();
    },
  } });
})();
