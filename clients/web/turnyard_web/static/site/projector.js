/** Shows match after match: one in progress if there is any, and otherwise the latest not yet shown. */

const POLL_MS = 2000;
const RESULT_MS = 6000;

const screen = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe"));
const fogNotice = /** @type {HTMLElement} */ (document.getElementById("under-fog"));
/** @type {Map<string, number>} When each match was last shown. */
const shown = new Map();

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {(path: string, field: string) => Promise<string[]>} */
const watchable = async (path, field) => {
  /** @type {{ id: string, withheld: boolean }[]} */
  const matches = (await (await fetch(path)).json())[field];
  if (matches.some(({ withheld }) => withheld)) fogNotice.hidden = false;
  return matches.filter(({ withheld }) => !withheld).map(({ id }) => id);
};

/** @returns {Promise<string[]>} The best to show first. */
async function candidates() {
  try {
    const ids = [
      ...(await watchable("/api/lobby", "running")),
      ...(await watchable("/api/matches?limit=20", "matches")),
    ];
    return ids.sort((one, other) => (shown.get(one) ?? 0) - (shown.get(other) ?? 0));
  } catch {
    return []; // The server may be restarting.
  }
}

/** @param {string} id */
async function show(id) {
  const repeat = shown.has(id);
  let ended = false;
  shown.set(id, Date.now());
  window.onmessage = ({ source }) => {
    ended ||= source === screen.contentWindow;
  };
  screen.onload = () => {
    ended ||= !screen.contentDocument?.querySelector(".viewer"); // A refusal, or no server.
    screen.focus();
  };
  Object.assign(screen, { src: `/matches/${encodeURIComponent(id)}?projector`, hidden: false });
  while (!ended) {
    await sleep(POLL_MS);
    if (repeat && (await candidates()).some((other) => !shown.has(other))) return;
  }
  await sleep(RESULT_MS);
}

for (;;) {
  const [next] = await candidates();
  await (next ? show(next) : sleep(POLL_MS));
}
