// Loads pages into the one that is shown: live updates, and links marked `data-swap`.
import { logInAgain } from "./drafts.js";
import { morph } from "./morph.js";
import { localise } from "./times.js";

export const LIVE_EVERY_MS = 3000;
let newest = 0;
let loading = 0;
let navigating = 0;

/** Whether a page that the reader asked for is loading. A live update is not one. */
export const isNavigating = () => navigating > 0;

export async function show(url = location.href, { push = false, live = false } = {}) {
  const ticket = ++newest;
  loading++;
  if (!live) navigating++;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(30000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (ticket !== newest) return;
    if (live && response.status >= 500) throw new Error("The server is unavailable.");
    const fresh = page.getElementById("app");
    if (!fresh) return logInAgain(url); // The login has expired, or the page is gone.
    localise(page);
    morph(document.getElementById("app"), fresh);
    document.title = page.title;
    if (push) history.pushState(null, "", response.url);
    document.dispatchEvent(new Event("shown"));
  } finally {
    loading--;
    if (!live) navigating--;
  }
}

export async function keepLive() {
  const started = performance.now();
  const page = document.querySelector("[data-live]");
  if (page && !document.hidden && !loading && getSelection().isCollapsed) {
    const lost = await show(page.dataset.live || location.href, { live: true }).then(() => false, () => true);
    document.documentElement.toggleAttribute("data-offline", lost);
  }
  // A busy server is asked less often.
  setTimeout(keepLive, Math.min(30000, Math.max(LIVE_EVERY_MS, 5 * (performance.now() - started))));
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-swap]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const { href } = link;
  await show(href, { push: true }).catch(() => location.assign(href));
  const row = document.querySelector(".turn[aria-current]");
  (row?.offsetParent ? row : document.querySelector(".panel"))?.scrollIntoView({ block: "nearest" });
});

// An update would drop the selection, so none is made, and the page says so.
document.addEventListener("selectionchange", () => {
  document.documentElement.toggleAttribute("data-paused", !getSelection().isCollapsed);
});

addEventListener("popstate", () => show());

// Back restores what was last picked, which is what led away from the page and not what it shows.
addEventListener("pageshow", () => document.querySelectorAll("form[data-reset-on-return]").forEach((form) => form.reset()));
