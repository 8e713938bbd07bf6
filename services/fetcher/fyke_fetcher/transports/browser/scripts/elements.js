// Finds the elements that actions name, and does what needs no mouse or keyboard.
// Each function for an action gives {trouble} if it cannot be done yet, and says why.

const CONTAINS = /:(?:contains|has-text)\((["']?)(.*)\1\)$/i;
// A space that is outside brackets, and beside no other combinator.
const DESCENDANT = /(?<![>+~,\s])\s+(?![>+~,\s]|[^[]*\]|[^(]*\))/g;

function matches(selector, scope = document) {
  const text = CONTAINS.exec(selector);
  if (text) {
    const wanted = text[2].toLowerCase();
    const before = selector.slice(0, text.index).replace(/(^|[\s>+~])$/, "$1*");
    const found = matches(before, scope).filter((each) =>
      each.textContent.replace(/\s+/g, " ").toLowerCase().includes(wanted),
    );
    return found.filter((each, index) => !each.contains(found[index + 1] ?? null));
  }
  const all = roots(scope);
  const found = all.flatMap((root) => [...root.querySelectorAll(selector)]);
  // `host inner` reaches into a shadow root or a frame, as it does in the rendered page.
  for (const gap of found.length || all.length < 2 ? [] : selector.matchAll(DESCENDANT)) {
    for (const host of matches(selector.slice(0, gap.index), scope)) {
      const inner = host.shadowRoot ?? host.contentDocument ?? host;
      found.push(...matches(selector.slice(gap.index).trim(), inner));
    }
    if (found.length) break;
  }
  return found;
}

const boxOf = (element) => [...element.getClientRects()].find((box) => box.width && box.height);
const isVisible = (element) => element.checkVisibility({ visibilityProperty: true }) && boxOf(element);
const isDisabled = (element) =>
  element.matches(":disabled, [disabled], .disabled, .is-disabled, li.disabled > *") ||
  element.closest("[aria-disabled=true]");

function describe(element) {
  const detail = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  return (element.localName + detail).slice(0, 80);
}

// Run `act` on the first match that a person could use.
function withElement(selector, act, { visible = true } = {}) {
  let found;
  try {
    found = matches(selector);
  } catch {
    return { trouble: "invalid" };
  }
  const shownOnes = visible ? found.filter(isVisible) : found;
  if (!shownOnes.length) return { trouble: found.length ? "hidden" : "missing" };
  return act(shownOnes.find((each) => !isDisabled(each)) ?? shownOnes[0]) ?? {};
}

function coverOf(element, x, y) {
  const top = element.getRootNode().elementFromPoint(x, y);
  if (top && (element.contains(top) || top.closest("label")?.control === element)) return null;
  // What a slot shows belongs to the host.
  const host = element.getRootNode().host;
  if (top && host?.contains(top)) return null;
  return top ? describe(top) : "the edge of the window";
}

function pointIn(element) {
  const box = boxOf(element);
  let x = box.left + box.width / 2;
  let y = box.top + box.height / 2;
  let cover = coverOf(element, x, y);
  for (let view = element.ownerDocument.defaultView; view !== window; view = view.parent) {
    const frame = view.frameElement;
    const outer = frame.getBoundingClientRect();
    x += outer.left + frame.clientLeft;
    y += outer.top + frame.clientTop;
    cover ??= coverOf(frame, x, y);
  }
  return cover ? { trouble: "covered", detail: cover } : { x, y };
}

function find(selector) {
  return withElement(selector, () => {}, { visible: false });
}

function aim(selector) {
  return withElement(selector, (element) => {
    if (isDisabled(element)) return { trouble: "disabled" };
    let point = pointIn(element);
    for (const block of ["center", "end", "start"]) {
      if (!point.trouble) break;
      element.scrollIntoView({ block, inline: "center", behavior: "instant" });
      point = pointIn(element);
    }
    const inert = point.trouble && getComputedStyle(element).pointerEvents === "none";
    begin();
    return inert ? { trouble: "disabled" } : point;
  });
}

function announce(element, ...names) {
  for (const name of names) element.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
}

function fill({ selector, text }) {
  return withElement(selector, (element) => {
    if (isDisabled(element) || element.readOnly) return { trouble: "disabled" };
    const owner = element.ownerDocument;
    const isField = element.matches("textarea, input:not([type=checkbox], [type=radio], [type=file])");
    if (!isField && !element.isContentEditable) return { trouble: "unfit", detail: "a text field" };
    begin();
    element.focus();
    if (/date|time|month|week|range|color/.test(element.type)) {
      // Past any setter of a framework's, which would take the change for its own.
      Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, text);
      if (element.value !== text) return { trouble: "unfit", detail: "a field for that text" };
      announce(element, "input");
    } else {
      if (isField) element.select();
      else owner.getSelection().selectAllChildren(element);
      owner.execCommand(text ? "insertText" : "delete", false, text);
    }
    announce(element, "keyup", "change");
  });
}

function choose({ selector, value }) {
  const act = (element) => {
    if (element.localName !== "select") return { trouble: "unfit", detail: "a select element" };
    if (isDisabled(element)) return { trouble: "disabled" };
    const options = [...element.options];
    const option =
      options.find((each) => each.value === value) ?? options.find((each) => each.label === value);
    if (!option) {
      return { trouble: "unlisted", detail: options.slice(0, 10).map((each) => each.value).join(", ") };
    }
    begin();
    element.selectedIndex = option.index;
    announce(element, "input", "change");
  };
  // Sites hide the real list behind a styled one.
  return withElement(selector, act, { visible: false });
}

const scrolls = (element) => element.scrollHeight > element.clientHeight + 1;

// The page, unless it stands still and the list is in a pane of its own.
function mainScroller() {
  const page = document.scrollingElement ?? document.documentElement;
  if (scrolls(page)) return page;
  const area = (each) => each.clientWidth * each.clientHeight;
  const panes = matches("*").filter(
    (each) => scrolls(each) && /auto|scroll/.test(getComputedStyle(each).overflowY),
  );
  return panes.sort((one, other) => area(other) - area(one))[0] ?? page;
}

// Scroll down by one screen, so that rows which load as they come into view are not passed over.
function scrollStep(selector) {
  const step = (pane) => {
    begin();
    const isPage = pane === pane.ownerDocument.scrollingElement;
    const before = pane.scrollTop;
    pane.scrollBy({ top: isPage ? innerHeight : pane.clientHeight, behavior: "instant" });
    const moved = pane.scrollTop > before;
    if (!moved) announce(isPage ? pane.ownerDocument : pane, "scroll");
    return { moved, atEnd: pane.scrollTop + (isPage ? innerHeight : pane.clientHeight) >= pane.scrollHeight - 1 };
  };
  return selector ? withElement(selector, step) : step(mainScroller());
}
