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

function reachable(element, x, y) {
  const cover = coverOf(element, x, y);
  return cover ? { trouble: "covered", detail: cover } : { x, y };
}

// Where a point inside a frame lies in the document that has the frame.
function outOfFrame(frame, { x, y }) {
  const outer = frame.getBoundingClientRect();
  if (!outer.width) return { trouble: "hidden" };
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const scale = outer.width / frame.offsetWidth;
  return reachable(
    frame,
    outer.left + scale * (x + frame.clientLeft + parseFloat(paddingLeft)),
    outer.top + scale * (y + frame.clientTop + parseFloat(paddingTop)),
  );
}

function pointIn(element) {
  const box = boxOf(element);
  let point = reachable(element, box.left + box.width / 2, box.top + box.height / 2);
  for (let view = element.ownerDocument.defaultView; view !== window && !point.trouble; view = view.parent) {
    point = outOfFrame(view.frameElement, point);
  }
  return point;
}

// The same for a frame of another origin, in which what a click sets off cannot be watched.
function aimThrough(frame, inner) {
  if (outOfFrame(frame, inner).trouble) frame.scrollIntoView({ block: "center", behavior: "instant" });
  begin();
  noteOpaque();
  return outOfFrame(frame, inner);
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
const isAtEnd = (pane) => pane.scrollTop + viewHeight(pane) >= pane.scrollHeight - 1;
const isPage = (pane) => pane === pane.ownerDocument.scrollingElement;
const viewHeight = (pane) => (isPage(pane) ? pane.ownerDocument.defaultView.innerHeight : pane.clientHeight);

// The page to its end, and then its largest pane or frame, in case the list is there.
function mainScroller() {
  const page = document.scrollingElement ?? document.documentElement;
  if (!isAtEnd(page)) return page;
  const area = (each) => each.clientWidth * viewHeight(each);
  // Beside a page that scrolls, a small pane is a menu or a widget.
  const least = scrolls(page) ? area(page) / 3 : 0;
  const canScroll = (each) => isPage(each) || /auto|scroll/.test(getComputedStyle(each).overflowY);
  const panes = matches("*").filter(
    (each) => each !== page && scrolls(each) && area(each) > least && canScroll(each),
  );
  const pane = panes.sort((one, other) => area(other) - area(one))[0];
  if (pane) announce(document, "scroll");
  return pane ?? page;
}

// Scroll down by one screen, so that rows which load as they come into view are not passed over.
function scrollStep(selector) {
  const step = (element) => {
    const pane = element.contentDocument?.scrollingElement ?? element;
    const before = pane.scrollTop;
    pane.scrollBy({ top: viewHeight(pane), behavior: "instant" });
    const moved = pane.scrollTop > before;
    if (!moved) announce(isPage(pane) ? pane.ownerDocument : pane, "scroll");
    return { moved, atEnd: isAtEnd(pane) };
  };
  begin();
  return selector ? withElement(selector, step) : step(mainScroller());
}
