// Notes what a page is doing and is about to do, so that Fyke need not wait a fixed time.
// The scripts in this folder run as one function, before any script of the page.

const native = {
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  now: performance.now.bind(performance),
};
const MOST_REMEMBERED = 1_000_000;

// Callbacks that have yet to run, and the kinds of those that have run since `begin`.
const timers = new Map();
let fired = new Set();
// The kinds that were already going round when the last action began. Null before any action.
let background = null;
let changed = false;
let messaged = false;
// The page has used something whose progress cannot be seen from here.
let opaque = false;
// It has been read, and only waits for the next page to replace it.
let retired = false;

function trackTimers(start, stop, family) {
  const nativeStart = window[start];
  const nativeStop = window[stop];
  const endless = start === "setInterval";
  window[start] = function (callback, ...rest) {
    if (typeof callback !== "function") return nativeStart.call(window, callback, ...rest);
    const delay = (family === "timer" && Number(rest[0])) || 0;
    const kind = delay + Function.prototype.toString.call(callback).slice(0, 200);
    const timer = { kind, delay, endless, due: native.now() + delay };
    const run = function (...given) {
      if (endless) timer.due = native.now() + delay;
      else timers.delete(family + id);
      fired.add(kind);
      return retired ? nativeStop.call(window, id) : callback.apply(this, given);
    };
    const id = nativeStart.call(window, run, ...rest);
    timers.set(family + id, timer);
    return id;
  };
  window[stop] = function (id) {
    timers.delete(family + id);
    return nativeStop.call(window, id);
  };
}

trackTimers("setTimeout", "clearTimeout", "timer");
trackTimers("setInterval", "clearInterval", "timer");
trackTimers("requestAnimationFrame", "cancelAnimationFrame", "frame");
trackTimers("requestIdleCallback", "cancelIdleCallback", "idle");

function afterCalls(owner, names, note) {
  for (const name of owner ? names : []) {
    owner[name] = new Proxy(owner[name], {
      apply(target, self, given) {
        const result = Reflect.apply(target, self, given);
        note(result);
        return result;
      },
    });
  }
}

const observer = new MutationObserver(() => (changed = true));
const observe = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
const noteOpaque = () => (opaque = true);
observe(document);
afterCalls(Element.prototype, ["attachShadow"], observe);
// Frameworks use messages to spread their work over several tasks.
afterCalls(MessagePort.prototype, ["postMessage"], () => (messaged = true));
afterCalls(window.Scheduler?.prototype, ["postTask"], () => (messaged = true));
afterCalls(IDBFactory.prototype, ["open"], noteOpaque);
afterCalls(window.CacheStorage?.prototype, ["open"], noteOpaque);
afterCalls(window.StorageManager?.prototype, ["getDirectory"], noteOpaque);
afterCalls(WebAssembly, ["instantiate", "instantiateStreaming"], noteOpaque);
afterCalls(window.SubtleCrypto?.prototype, ["digest", "decrypt", "deriveBits"], noteOpaque);
for (const name of ["Worker", "SharedWorker"].filter((each) => window[each])) {
  window[name] = new Proxy(window[name], {
    construct: (...given) => noteOpaque() && Reflect.construct(...given),
  });
}
addEventListener("message", () => (messaged = true));

// The document, and the open shadow roots and same-origin frames inside it.
function roots(root = document, found = []) {
  found.push(root);
  for (const element of root.querySelectorAll("*")) {
    const inner = element.shadowRoot ?? element.contentDocument;
    if (inner) roots(inner, found);
  }
  return found;
}

// What the page has shown so far. `growth` rises whenever it shows something new. A text that
// changes in place, as a clock's does, is nothing new.
const shown = { growth: 0, gone: 0, dropped: 0, elements: 0, length: 0, nodes: new Map(), texts: new Set() };
const TIME = /\d:\d\d|\d\s*(s|secs?|seconds?)\b/;
const wording = (text) => text.replace(/\d/g, "");

// Texts that have left the page. Those that are `dropped` are no counters or clocks that moved on.
function countDropped(nodes) {
  const present = new Set(nodes.values());
  for (const [element, text] of shown.nodes) {
    if (present.has(text)) continue;
    shown.gone++;
    if (TIME.test(text)) continue;
    if (!nodes.has(element) || wording(nodes.get(element)) !== wording(text)) shown.dropped++;
  }
}

function takeCensus() {
  const nodes = new Map();
  let elements = 0;
  let length = 0;
  let fresh = false;
  for (const root of roots()) {
    for (const element of root.querySelectorAll(":not(script, style)")) {
      elements++;
      let text = element.getAttribute("href") ?? element.getAttribute("src") ?? "";
      for (let node = element.firstChild; node; node = node.nextSibling) {
        if (node.nodeType === Node.TEXT_NODE) text += node.data.trim();
      }
      if (!text) continue;
      length += text.length;
      nodes.set(element, (text = text.slice(0, 200)));
      fresh ||= !shown.nodes.has(element) && !shown.texts.has(text);
      if (shown.texts.size < MOST_REMEMBERED) shown.texts.add(text);
    }
  }
  if (fresh || elements > shown.elements || length > shown.length + 16) {
    shown.growth++;
    shown.length = Math.max(length, shown.length);
    shown.elements = Math.max(elements, shown.elements);
  }
  countDropped(nodes);
  shown.nodes = nodes;
}

function sameOriginFrames() {
  return Array.from({ length: window.length }, (_, index) => {
    try {
      return window[index].__fyke;
    } catch {
      return null;
    }
  }).filter(Boolean);
}

// An action begins. A timer that is already going round stays known as one that repeats.
function begin() {
  const repeating = [...timers.values()].filter((each) => each.endless || fired.has(each.kind));
  fired = new Set(repeating.map((each) => each.kind));
  background = new Set(fired);
  for (const frame of sameOriginFrames()) frame.begin();
}

// What has happened since the last call, and the seconds until the next callback of each sort.
function report() {
  const state = { changed, messaged, opaque, once: 1e9, again: 1e9, started: 1e9 };
  state.loading = document.readyState === "loading";
  changed = messaged = false;
  for (const timer of timers.values()) {
    if (timer.endless || fired.has(timer.kind)) {
      const sort = background && !background.has(timer.kind) ? "started" : "again";
      state[sort] = Math.min(state[sort], (timer.due - native.now()) / 1000);
    } else {
      // By its whole delay, so that a slow machine waits for no more timers than a quick one.
      state.once = Math.min(state.once, timer.delay / 1000);
    }
  }
  for (const animation of document.getAnimations()) {
    const { endTime } = animation.effect.getComputedTiming();
    if (animation.playState === "running" && endTime <= 1000) state.once = 0;
  }
  for (const other of sameOriginFrames().map((frame) => frame.report())) {
    for (const flag of ["changed", "messaged", "opaque", "loading"]) state[flag] ||= other[flag];
    for (const time of ["once", "again", "started"]) state[time] = Math.min(state[time], other[time]);
  }
  return state;
}

// Let the page draw one frame, which runs its observers and scroll handlers, and then report.
async function pulse() {
  await new Promise((done) => {
    const fallback = native.setTimeout(done, 250);
    native.requestAnimationFrame(() => {
      native.clearTimeout(fallback);
      native.setTimeout(done);
    });
  });
  const state = report();
  if (state.changed) takeCensus();
  return { ...state, growth: shown.growth, shown: shown.nodes.size, gone: shown.gone, dropped: shown.dropped };
}
