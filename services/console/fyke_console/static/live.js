// Keeps a screen up to date, by fetching it again and changing only what differs.

const RETRY_SECONDS = 3;
// Longer than the console waits for a service. A reply that never comes must not freeze the screen.
const PATIENCE_SECONDS = 20;
const main = document.querySelector("main");
const stale = document.querySelector("#stale");

// What a node is, wherever it stands. A control never turns into one that does something else.
function identity(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const named = ["data-key", "id", "action", "href", "name", "aria-label"].find((name) => node.hasAttribute(name));
  const heading = node.matches("section") ? node.querySelector("h2")?.textContent : "";
  return `${node.nodeName} ${named ? node.getAttribute(named) : heading}`;
}

// The nodes that stay are never moved, so that focus, typing, selection and scrolling stay too.
function patchChildren(parent, freshes) {
  const olds = [...parent.childNodes];
  const identities = olds.map(identity);
  let next = 0;
  for (const fresh of freshes) {
    // Text matches only in its own place, or it would push out the elements before a later text.
    const at = fresh.nodeType === Node.ELEMENT_NODE || identities[next] === fresh.nodeName
      ? identities.indexOf(identity(fresh), next)
      : -1;
    if (at < 0) {
      parent.insertBefore(fresh, olds[next] ?? null);
      continue;
    }
    while (next < at) olds[next++].remove();
    patch(olds[next++], fresh);
  }
  for (const node of olds.slice(next)) node.remove();
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes]) {
    const holdsFocus = name === "tabindex" && old === document.activeElement;
    if (!fresh.hasAttribute(name) && !holdsFocus) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, [...fresh.childNodes]);
}

function show(fresh) {
  const focused = document.activeElement;
  const group = focused.closest("main > *");
  patch(main, fresh);
  if (focused.isConnected || !group?.isConnected) return;
  // The control is gone. Tab goes on from near it, and Enter does nothing.
  group.tabIndex = -1;
  group.focus({ preventScroll: true });
}

async function refresh() {
  const signal = AbortSignal.timeout(1000 * PATIENCE_SECONDS);
  const reply = await fetch(location.href, { headers: { Accept: "text/html" }, signal });
  if (reply.redirected || (reply.ok && "retry" in main.dataset)) return location.reload();
  if ("retry" in main.dataset) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok) return showStale(fresh.querySelector("main p")?.textContent ?? reply.statusText);
  stale.hidden = true;
  show(fresh.querySelector("main"));
}

function showStale(cause) {
  stale.textContent = `Not up to date. ${cause}`;
  stale.hidden = false;
}

export async function keepLive() {
  while ("live" in main.dataset || "retry" in main.dataset) {
    await new Promise((done) => setTimeout(done, 1000 * (main.dataset.live ?? RETRY_SECONDS)));
    if (!document.hidden) await refresh().catch(() => showStale("The console does not answer."));
  }
}
