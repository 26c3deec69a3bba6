/** Sends a team's changes to the API: uploads, its buttons' actions and challenges. */

import { refreshPage } from "./page.js";

const MIB = 2 ** 20;
const TOO_LARGE = 413;
const PROXY_REFUSED = "The proxy before this site takes no file this large. Tell the organiser.";
const HOW_TO_ZIP =
  "Put your bot in a folder, make a zip of that folder, and upload the zip. " +
  "Right-click the folder and choose Compress, or on older Windows Send to, Compressed folder.";
const NO_ANSWER = "The server did not take this. Check your connection, and try again.";

/**
 * Say how a change is going, in the section where it was asked for.
 * @param {Element} origin
 * @param {string} text
 */
function tell(origin, text, { bad = false } = {}) {
  const answer = origin.closest("section")?.querySelector("output");
  answer?.replaceChildren(text);
  answer?.classList.toggle("bad", bad);
}

/**
 * With its Content-Digest, an upload counts against a deadline from its start. Only HTTPS pages can hash.
 * @param {File} file
 */
async function digestOf(file) {
  const hash = await crypto.subtle.digest("SHA-256", await file.arrayBuffer());
  return `sha-256=:${btoa(String.fromCharCode(...new Uint8Array(hash)))}:`;
}

/**
 * Not `fetch`, which reports no progress of an upload.
 * @param {HTMLElement} origin Its `data-url` is the route, and its `data-method` is POST by default.
 * @param {File | URLSearchParams | null} body
 */
async function send(origin, body) {
  const request = new XMLHttpRequest();
  request.open(origin.dataset.method ?? "POST", origin.dataset.url ?? "");
  request.responseType = "json";
  if (body instanceof File) {
    // A file that cannot be read fails again when it is sent, and is reported then.
    const digest = isSecureContext && (await digestOf(body).catch(() => null));
    if (digest) request.setRequestHeader("Content-Digest", digest);
    request.upload.onprogress = ({ loaded, total }) => {
      const percent = Math.floor((100 * loaded) / total);
      tell(origin, loaded < total ? `Uploading ${body.name}: ${percent}%` : `Unpacking ${body.name}…`);
    };
  }
  request.onloadend = () => {
    const { status, response } = request;
    if (status !== 200) {
      const reason = response?.error ?? (status === TOO_LARGE ? PROXY_REFUSED : NO_ANSWER);
      tell(origin, reason.charAt(0).toUpperCase() + reason.slice(1), { bad: true });
      return;
    }
    const isKnown = body instanceof File && response.status === "active";
    tell(origin, isKnown ? `These are the files of version ${response.version}, which is now active.` : "");
    refreshPage();
  };
  request.send(body);
}

/** @param {File[]} files */
function upload(files) {
  const zone = document.getElementById("upload");
  const [file] = files;
  if (!zone || !file) return;
  if (files.length > 1 || !/\.zip$/i.test(file.name)) {
    const problem = files.length > 1 ? "These are several files." : `${file.name} is not a zip.`;
    tell(zone, `${problem} ${HOW_TO_ZIP}`, { bad: true });
  } else if (file.size > Number(zone.dataset.mib) * MIB) {
    tell(zone, `The zip is larger than ${zone.dataset.mib} MiB.`, { bad: true });
  } else {
    send(zone, file);
  }
}

// A refresh may replace any element, so the document listens for them all.
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  const { url, question } = target.dataset;
  if (target.id === "choose") target.parentElement?.querySelector("input")?.click();
  else if (url && (!question || confirm(question))) send(target, null);
});

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.files)) return;
  upload([...target.files]);
  target.value = ""; // So that the same file can be chosen again once it is mended.
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.dataset.url)) return;
  event.preventDefault();
  send(form, new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)])));
});

// A file may land anywhere on the page, since a near miss would have the browser open it.
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    if (!document.getElementById("upload") || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") upload([...event.dataTransfer.files]);
  });
}
