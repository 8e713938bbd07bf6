// Writes the document out, with its open shadow roots and same-origin frames as ordinary elements.

// A shadow root's elements go first in its host. A frame's go in a <fyke-frame> after it.
function copyChildren(source, target, inFrame) {
  const inert = target.ownerDocument;
  for (const node of source.childNodes) {
    if (node.localName === "style" && node.getRootNode() !== document) continue;
    if (node.localName === "base" && inFrame) continue;
    // Parsers drop whatever else is in a frameset.
    const copy =
      node.localName === "frameset"
        ? inert.createElement("div")
        : inert.importNode(node, node.localName === "template");
    target.append(copy);
    if (node.nodeType !== Node.ELEMENT_NODE) continue;
    for (const name of inFrame ? ["href", "src", "action"] : []) {
      const url = node.hasAttribute(name) && URL.parse?.(node.getAttribute(name), node.baseURI);
      if (url) copy.setAttribute(name, url.href);
    }
    if (node.shadowRoot) copyChildren(node.shadowRoot, copy, inFrame);
    // A slot's own content shows only if nothing is assigned to it.
    if (!node.assignedNodes?.().length) copyChildren(node, copy, inFrame);
    if (node.contentDocument?.body?.hasChildNodes()) {
      const content = inert.createElement("fyke-frame");
      for (const name of ["name", "src"]) if (node[name]) content.setAttribute(name, node[name]);
      if (node.id) content.setAttribute("for", node.id);
      target.append(content);
      copyChildren(node.contentDocument.body, content, true);
    }
  }
}

// The document as text, or false if it is longer than `limit`. Its links must resolve against `url`.
function serialize({ limit, url }) {
  let root = document.documentElement;
  const withoutFragment = (address) => address.replace(/#.*/s, "");
  const moved = withoutFragment(document.baseURI) !== withoutFragment(url) && !document.querySelector("base[href]");
  if (root && (moved || roots().length > 1)) {
    const inert = document.implementation.createHTMLDocument();
    const copy = inert.importNode(root, false);
    copyChildren(root, copy, false);
    if (moved) {
      const base = Object.assign(inert.createElement("base"), { href: document.baseURI });
      (copy.querySelector("head") ?? copy).prepend(base);
    }
    root = copy;
  }
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const text = doctype + (root?.outerHTML ?? "");
  return text.length > limit ? false : text;
}

// The words that a screenshot could show.
function shownText() {
  const texts = (root) => [
    root.body?.innerText ?? root.textContent,
    ...[...root.querySelectorAll("input:not([type=hidden]), textarea")].map((field) => field.value),
  ];
  return roots().flatMap(texts).join("\n");
}

function storage() {
  const entries = (area) => Object.keys(area).map((key) => [key, area.getItem(key)]);
  return { origin: location.origin, local: entries(localStorage), session: entries(sessionStorage) };
}

const RETIRED = "fyke:retired";
if (window === top && window.name === RETIRED) {
  // Again, since the last page could still write until it was replaced.
  window.name = "";
  localStorage.clear();
  sessionStorage.clear();
}
for (const name of ["beforeunload", "pagehide", "unload", "visibilitychange", "message"]) {
  addEventListener(name, (event) => retired && event.stopImmediatePropagation(), true);
}

// Stop the page without the cost of leaving it. False if it has used more than this can undo.
function retire() {
  if (report().opaque) return false;
  retired = true;
  window.name = RETIRED;
  window.stop();
  localStorage.clear();
  sessionStorage.clear();
  document.documentElement?.remove();
  return true;
}

Object.defineProperty(window, "__fyke", {
  value: Object.freeze({
    ...{ begin, pulse, report, retire, serialize, shownText, storage },
    ...{ aim, aimThrough, choose, fill, find, scrollStep },
  }),
});
