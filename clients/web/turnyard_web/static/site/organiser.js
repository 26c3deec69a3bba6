/** Sends a form only once. After a double click, the answer that held the new tokens would be lost. */

const PATIENCE_MS = 10_000;

let sentAt = -Infinity;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.classList.contains("stack"))) return;
  if (event.timeStamp < sentAt + PATIENCE_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});

addEventListener("pageshow", () => {
  sentAt = -Infinity;
});
