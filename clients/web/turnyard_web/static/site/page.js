/** Shows times in the reader's zone, and keeps the parts marked `data-refresh` up to date. */

const REFRESH_MS = 2000;
const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {ParentNode} root */
function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    if (time.dateTime) time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  localiseTimes(fresh);
  for (const part of document.querySelectorAll("[data-refresh]")) {
    const replacement = fresh.getElementById(part.id);
    const inUse = part.querySelector(":focus-visible, :active");
    if (replacement && !inUse && !replacement.isEqualNode(part)) part.replaceWith(replacement);
  }
}

localiseTimes(document);
while (document.querySelector("[data-refresh]")) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  if (!document.hidden) await refresh().catch(() => {}); // The server may be restarting.
}
