// What every screen shares: live updates, confirmations and editors.

import { attachEditor } from "./editor.js";

const RETRY_SECONDS = 3;
// Longer than the console waits for a service. A reply that never comes must not freeze the screen.
const PATIENCE_SECONDS = 20;
const main = document.querySelector("main");
const stale = document.querySelector("#stale");

// Changes only what differs, so that focus, selection and scroll positions stay.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    old.replaceWith(fresh);
    return;
  }
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((node, index) => (olds[index] ? patch(olds[index], node) : old.append(node)));
  for (const node of olds.slice(freshes.length)) node.remove();
}

async function refresh() {
  const signal = AbortSignal.timeout(1000 * PATIENCE_SECONDS);
  const reply = await fetch(location.href, { headers: { Accept: "text/html" }, signal });
  if (reply.redirected || (reply.ok && "retry" in main.dataset)) return location.reload();
  if ("retry" in main.dataset) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok) return showStale(fresh.querySelector("main p")?.textContent ?? reply.statusText);
  stale.hidden = true;
  patch(main, fresh.querySelector("main"));
}

function showStale(cause) {
  stale.textContent = `Not up to date. ${cause}`;
  stale.hidden = false;
}

async function keepLive() {
  while ("live" in main.dataset || "retry" in main.dataset) {
    await new Promise((done) => setTimeout(done, 1000 * (main.dataset.live ?? RETRY_SECONDS)));
    if (!document.hidden) await refresh().catch(() => showStale("The console does not answer."));
  }
}

document.addEventListener("submit", (event) => {
  const { confirm: question, busy } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  else if (busy) event.submitter.textContent = busy;
});

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (!document.referrer) return;
  event.preventDefault();
  history.back();
});

document.querySelectorAll(".editor").forEach(attachEditor);
keepLive();
