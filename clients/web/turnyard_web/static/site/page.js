/** Shows times in the reader's zone, and keeps a page that is marked `data-refresh` up to date. */

import { patch } from "./patch.js";

const REFRESH_MS = 2000;
const PATIENCE_MS = 8000;
const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const content = document.querySelector("[data-refresh]");
const offlineNotice = /** @type {HTMLElement} */ (document.getElementById("offline"));
let updatedAt = new Date();

/** @param {ParentNode} root */
function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    if (time.dateTime) time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
}

/** @returns {Promise<Element | null>} The page's content as it is now, or null if the server gives none. */
async function fetchContent() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    localiseTimes(page);
    return page.querySelector("[data-refresh]");
  } catch {
    return null;
  }
}

/** @param {Element} shown */
async function refresh(shown) {
  const fresh = await fetchContent();
  if (fresh) {
    const focused = document.activeElement;
    patch(shown, fresh);
    // An element loses the focus when it is moved.
    if (focused instanceof HTMLElement && focused !== document.activeElement) {
      focused.focus({ preventScroll: true });
    }
    updatedAt = new Date();
  } else if (offlineNotice.hidden) {
    offlineNotice.querySelector("time")?.replaceChildren(LOCAL_TIME.format(updatedAt));
  }
  offlineNotice.hidden = fresh !== null;
  document.body.classList.toggle("offline", fresh === null);
}

/** Show a change now, without waiting for the next refresh. */
export async function refreshPage() {
  if (content) await refresh(content);
}

async function keepRefreshing() {
  if (!document.hidden) await refreshPage();
  setTimeout(keepRefreshing, REFRESH_MS);
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.closest("#full-screen"))) return;
  if (document.fullscreenElement) document.exitFullscreen();
  else document.documentElement.requestFullscreen();
});

localiseTimes(document);
if (content) setTimeout(keepRefreshing, REFRESH_MS);
