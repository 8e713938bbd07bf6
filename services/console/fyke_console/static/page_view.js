// The sandboxed frame that shows a crawled page.

// The frame holds a stranger's markup, whose ids could hide the document's own properties.
const select = (root, selector) => Document.prototype.querySelectorAll.call(root, selector);

export class PageView {
  static async open(frame, onPick) {
    const loaded = () => frame.contentDocument?.querySelector("#own") && frame.contentDocument.body;
    if (!loaded()) await new Promise((done) => frame.addEventListener("load", done));
    return new PageView(frame, onPick);
  }

  constructor(frame, onPick) {
    this.frame = frame;
    this.root = frame.contentDocument;
    this.body = this.root.body;
    [this.plain, this.own] = select(this.root, "#plain, #own");
    this.root.addEventListener("click", (event) => {
      event.preventDefault();
      const element = event.target.closest("[data-position]");
      if (element) onPick(element);
    });
    this.root.addEventListener("mouseover", ({ target }) => (target.dataset.hover = ""));
    this.root.addEventListener("mouseout", ({ target }) => delete target.dataset.hover);
  }

  show({ body, css }) {
    this.html = body;
    this.own.textContent = css;
    this.frame.hidden = false;
    this.useOwnStyles(this.styled);
    this.frame.contentWindow.scrollTo(0, 0);
  }

  // Without the sheets that it links to, a page's own styles often hide or scatter its content.
  useOwnStyles(styled) {
    this.styled = styled;
    this.own.media = styled ? "all" : "not all";
    this.plain.media = styled ? "not all" : "all";
    this.body.innerHTML = this.html ?? "";
    if (!styled) for (const element of select(this.root, "[style]")) element.removeAttribute("style");
  }

  isLow(element) {
    return element.getBoundingClientRect().top > this.frame.clientHeight / 2;
  }

  // Gives the first match.
  light(matches = [], records = []) {
    const kinds = new Map([
      ...records.map((position) => [String(position), "record"]),
      ...matches.map((position) => [String(position), "match"]),
    ]);
    for (const element of select(this.root, "[data-position]")) {
      const kind = kinds.get(element.dataset.position);
      if (kind) element.dataset.lit = kind;
      else delete element.dataset.lit;
    }
    return select(this.root, '[data-lit="match"]')[0];
  }
}
