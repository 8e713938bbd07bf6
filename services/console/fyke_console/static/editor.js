// Line numbers, a little colour and a marked error line for a plain textarea.

// Good enough for all four rule languages. Each group is named for its CSS class.
const TOKENS = new RegExp(
  [
    /(?<comment>(?<=^|\s)#(?: .*)?$)/,
    /(?<key>(?<=^[\s-]*|[{,] ?)[\w"@*[\]]+(?=:(?:\s|$))|(?<=^\s*)(?:#+\w+|\[\w+\])$)/,
    /(?<step>(?<=^\s*|[:-] ["']?|\[["']?)(?:css|xpath|jpath|reg[SR]?)(?= )|\$(?:root)?(?=\())/,
  ]
    .map((token) => token.source)
    .join("|"),
  "g",
);
const LONGEST_COLOURED_LINE = 500;
const editors = new WeakMap();

function paintLine(text) {
  const line = document.createElement("div");
  let at = 0;
  for (const match of text.length > LONGEST_COLOURED_LINE ? [] : text.matchAll(TOKENS)) {
    const token = document.createElement("span");
    token.className = Object.keys(match.groups).find((name) => match.groups[name]);
    token.textContent = match[0];
    line.append(text.slice(at, match.index), token);
    at = match.index + match[0].length;
  }
  line.append(text.slice(at));
  return line;
}

class Editor {
  constructor(box) {
    this.input = box.querySelector("textarea");
    this.copy = document.createElement("pre");
    this.copy.ariaHidden = "true";
    this.errorLine = Number(box.dataset.errorLine);
    box.prepend(this.copy);
    this.input.addEventListener("input", () => this.paint());
    this.input.addEventListener("keydown", (event) => this.keepIndent(event));
    this.paint();
    if (this.errorLine) this.goTo(this.errorLine);
  }

  get text() {
    return this.input.value;
  }

  // Typed in as the user would, so that undo brings the old text back.
  replace(text) {
    this.input.focus({ preventScroll: true });
    this.input.select();
    // Behind an open dialog it gets no focus, and the text would be typed into the dialog.
    const typed = document.activeElement === this.input && document.execCommand("insertText", false, text);
    if (!typed) this.input.value = text;
    this.input.blur();
    this.input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  paint() {
    this.copy.replaceChildren(...this.text.split("\n").map(paintLine));
    this.markError(this.errorLine);
  }

  markError(line) {
    this.errorLine = line;
    this.input.ariaInvalid = String(line > 0);
    this.copy.querySelector(".wrong")?.classList.remove("wrong");
    this.copy.children[line - 1]?.classList.add("wrong");
  }

  goTo(line, column = 1) {
    const above = this.text.split("\n").slice(0, line - 1);
    const at = above.reduce((length, text) => length + text.length + 1, Math.max(column - 1, 0));
    this.input.focus({ preventScroll: true });
    this.input.setSelectionRange(at, at);
    this.copy.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    const before = this.text.slice(0, this.input.selectionStart).split("\n").pop();
    const indent = before.match(/^[ \t]*/)[0] + (before.match(/^ *- /) ? "  " : "");
    if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }
}

export function attachEditor(box) {
  if (!editors.has(box)) editors.set(box, new Editor(box));
  return editors.get(box);
}
