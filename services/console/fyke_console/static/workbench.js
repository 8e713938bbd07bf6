// The workbench. The page and the rules live here, and go to the server with every question.

import { attachEditor } from "./editor.js";
import { PageView } from "./page_view.js";

const TYPING_PAUSE_MS = 150;
const LANGUAGE_OF = { ".yml": ".yaml", ".feed": ".ruiji", ".rule": ".ruiji" };
const ENDING = /\.[^.]*$|$/;

const byId = (id) => document.getElementById(id);
const main = byId("main");
const origin = JSON.parse(main.dataset.origin);
const editor = attachEditor(document.querySelector(".editor"));
const [fileName, pick] = [byId("file-name"), byId("pick")];
const view = await PageView.open(byId("frame"), (element) => suggest(element, {}).catch(tell));

const stored = { name: fileName.value, text: editor.text };

let opened = null;
let picked = null;

async function ask(question, details = {}) {
  const rules = { name: fileName.value, text: editor.text };
  const reply = await fetch(`/workbench/${question}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...origin, ...rules, page: opened?.page, ...details }),
  }).catch(() => Promise.reject(new Error("the console does not answer")));
  const answer = await reply.json().catch(() => ({ error: `the console answered ${reply.status}` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const sentence = (text) => text[0].toUpperCase() + text.slice(1);

function say(tone, ...content) {
  byId("message").className = `notice ${tone}`;
  byId("message").replaceChildren(...content);
  byId("message").hidden = !content.length;
}

const tell = (error) => say("bad", sentence(error.message));

// Runs an action for a button, which is off meanwhile.
async function press(button, action, onError = tell) {
  button.disabled = true;
  say("");
  await action().catch(onError);
  button.disabled = false;
}

// Unsaved work outlasts a reload or a visit to another screen, in this tab.

const draftKey = `fyke workbench ${main.dataset.origin}`;

function remember(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(key); // Too large to keep.
  }
}

const recall = (key) => JSON.parse(sessionStorage.getItem(key));

// The page

function showPage(answer) {
  opened = answer;
  byId("no-page").hidden = true;
  byId("url").value = answer.url;
  byId("page-note").textContent = answer.note;
  closePick();
  view.show(answer);
}

async function openPage(details) {
  showPage(await ask("page", { ...details, page: null }));
  remember(`${draftKey} page`, opened);
  if (opened.warning) say("warn", opened.warning);
  await preview();
}

const base64Of = (blob) =>
  new Promise((done, fail) => {
    const reader = new FileReader();
    reader.onload = () => done(reader.result.replace(/^.*?(,|$)/, ""));
    reader.onerror = () => fail(new Error("the file could not be read"));
    reader.readAsDataURL(blob);
  });

byId("fetch").addEventListener("submit", (event) => {
  event.preventDefault();
  press(event.target.querySelector("button"), () => openPage({ url: byId("url").value }));
});
byId("styled").addEventListener("change", ({ target }) => {
  closePick();
  view.useOwnStyles(target.checked);
});

// The rules and their records

let typing = null;
let previewing = false;
let previewAgain = false;

// One question at a time, so that answers never cross.
async function preview() {
  previewAgain = previewing;
  if (previewing) return;
  previewing = true;
  const answer = await ask("preview").catch((error) => ({ problem: { message: error.message } }));
  previewing = false;
  if (previewAgain) await preview();
  else showPreview(answer);
}

function showPreview({ problem, html, summary, name }) {
  const results = byId("results");
  const [place, message] = byId("problem").children;
  byId("problem").hidden = !problem;
  results.classList.toggle("outdated", Boolean(problem));
  editor.markError(problem?.line ?? 0);
  if (problem) {
    place.textContent = `Line ${problem.line}`;
    place.hidden = !problem.line;
    place.onclick = () => editor.goTo(problem.line, problem.column);
    message.textContent = problem.message;
    return;
  }
  if (!origin.rules && name) byId("publish").querySelector("[name=entry]").defaultValue = name;
  if (html === undefined) return;
  const unfolded = [...results.querySelectorAll("details[open]")].map((details) => details.id);
  results.innerHTML = html;
  for (const id of unfolded) byId(id)?.setAttribute("open", "");
  byId("summary").textContent = summary;
}

function showLanguage() {
  const ending = fileName.value.match(ENDING)[0].toLowerCase();
  byId("language").value = LANGUAGE_OF[ending] ?? ending;
}

function rulesChanged() {
  showLanguage();
  remember(draftKey, { name: fileName.value, text: editor.text, base: stored.text });
  clearTimeout(typing);
  typing = setTimeout(preview, TYPING_PAUSE_MS);
}

function setRules({ name, text }) {
  fileName.value = name;
  editor.replace(text);
}

editor.input.addEventListener("input", rulesChanged);
fileName.addEventListener("input", rulesChanged);
byId("language").addEventListener("change", async ({ target: { value: ending } }) => {
  // Every language can be written as YAML. Any other choice only reads the text anew.
  const written = ending === ".yaml" && (await ask("yaml").catch(() => null));
  if (written) return setRules(written);
  fileName.value = fileName.value.replace(ENDING, ending);
  rulesChanged();
});

// A column's heading lights the elements that its field reads.
byId("results").addEventListener("click", async ({ target }) => {
  const { field, table } = target.dataset;
  if (!field) return;
  closePick();
  const { matches = [], records } = await ask("matches", { field, table }).catch((error) => {
    tell(error);
    return {};
  });
  view.light(matches, records)?.scrollIntoView({ block: "nearest" });
});

// Click to make a field

function closePick() {
  picked = null;
  pick.hidden = true;
  view.light();
}

async function suggest(element, choices) {
  const details = { position: Number(element.dataset.position), ...choices };
  const mine = (picked = { element, details });
  const answer = await ask("suggest", details).catch((error) => {
    closePick();
    throw error;
  });
  if (picked !== mine) return;
  const { field, attribute, list, many, paging } = pick.elements;
  say("");
  paging.hidden = !answer.may_page || !answer.attributes.includes("href");
  view.light(answer.matches, answer.records);
  byId("pick-count").textContent = answer.count;
  byId("pick-steps").textContent = answer.steps;
  byId("pick-list").hidden = !answer.list_offer;
  byId("pick-list").lastElementChild.textContent = answer.list_offer;
  list.checked = !details.whole_page;
  byId("pick-many").hidden = !answer.may_be_many;
  many.checked = answer.many;
  const attributes = answer.attributes.map((name) => new Option(name, name));
  attribute.replaceChildren(new Option("its content", ""), ...attributes);
  attribute.value = details.attribute ?? "";
  field.value = answer.field;
  pick.classList.toggle("above", view.isLow(element));
  pick.hidden = false;
  field.focus();
  field.select();
}

pick.addEventListener("change", ({ target }) => {
  const { field, attribute, list, many } = pick.elements;
  if (target === field) return;
  const choices = { attribute: attribute.value, whole_page: !list.checked };
  if (target === many) choices.many = many.checked;
  suggest(picked.element, choices).catch(tell);
});
pick.elements.wider.addEventListener("click", () => {
  const parent = picked.element.parentElement.closest("[data-position]");
  if (parent) suggest(parent, {}).catch(tell);
});
pick.addEventListener("reset", closePick);
pick.addEventListener("keydown", ({ key }) => key === "Escape" && closePick());

const addPicked = (button, choices) =>
  press(button, async () => {
    setRules(await ask("add", { ...picked.details, ...choices }));
    pick.hidden = true;
  });

pick.elements.paging.addEventListener("click", ({ target }) => addPicked(target, { paging: true }));
pick.addEventListener("submit", (event) => {
  event.preventDefault();
  addPicked(pick.querySelector(".primary"), { field: pick.elements.field.value });
});

// The dialogs

function onDialog(id, action) {
  const dialog = byId(id);
  const problem = dialog.querySelector("[role=alert]");
  document.querySelector(`[data-opens=${id}]`).addEventListener("click", () => {
    problem.hidden = true;
    dialog.showModal();
  });
  dialog.querySelector("[data-closes]").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    const submit = async () => {
      await action(Object.fromEntries(new FormData(event.target)), event.target);
      dialog.close();
    };
    press(dialog.querySelector(".primary"), submit, (error) => {
      problem.textContent = sentence(error.message);
      problem.hidden = false;
    });
  });
}

onDialog("paste", async ({ content, upload, url }, form) => {
  const pasted = !upload.size;
  await openPage({ url, pasted, content: await base64Of(pasted ? new Blob([content]) : upload) });
  form.reset();
});

onDialog("learn", async (details) => {
  const answer = await ask("learn", details);
  setRules(answer);
  if (answer.notes) say("warn", answer.notes);
});

onDialog("publish", async (details) => {
  const { message, location } = await ask("publish", details);
  const history = Object.assign(document.createElement("a"), { href: location });
  history.textContent = "See its history";
  say("good", `${message} `, history);
});

byId("run").addEventListener("click", ({ target }) =>
  press(target, async () => {
    let answer = await ask("run");
    if (answer.question && confirm(answer.question)) answer = await ask("run", { confirmed: true });
    if (answer.location) location.assign(answer.location);
  }),
);

// Start

const [draft, page] = [recall(draftKey), recall(`${draftKey} page`)];
if (draft?.base === stored.text && draft.text !== stored.text) {
  const discard = document.createElement("button");
  discard.textContent = stored.text ? "Discard unsaved edits" : "Start again";
  discard.addEventListener("click", () => {
    setRules(stored);
    discard.remove();
  });
  fileName.before(discard);
  setRules(draft);
}
showLanguage();
if (page && !byId("url").value) showPage(page);
if ("fetch" in main.dataset) byId("fetch").requestSubmit();
else preview();
main.dataset.ready = "";
