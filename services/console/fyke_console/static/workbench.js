// The workbench: a page, the rules, and the records that they give.

import { PageView } from "./page_view.js";
import { PAGE_PREFIX, forget, recall, remember, textKey } from "./unsaved.js";
import { askUntilAgreed, onDialog } from "./workbench_dialogs.js";
import { Picker } from "./workbench_picking.js";
import {
  ask, askForRules, button, byId, editor, origin, press, replaceRules, rules, say, setRules, state, tell,
} from "./workbench_state.js";

const TYPING_PAUSE_MS = 150;
const LANGUAGE_OF = { ".yml": ".yaml", ".feed": ".ruiji", ".rule": ".ruiji" };
const ENDING = /\.[^.]*$|$/;

const [main, fileName] = [byId("main"), byId("file-name")];
const view = await PageView.open(byId("frame"), (element) => picker.suggest(element).catch(tell));
const picker = new Picker(view, (url) => openPage({ url }));

const draftKey = textKey(origin);
const pageKey = PAGE_PREFIX + draftKey;
let stored = { ...rules(), version: state.version };

// The page

function showPage(onDetail) {
  const shown = onDetail ? state.detail : state.page;
  state.onDetail = onDetail;
  byId("no-page").hidden = true;
  byId("to-list").hidden = !onDetail;
  byId("page-heading").textContent = onDetail ? "A record's page" : "Page";
  byId("url").value = shown.url;
  byId("page-note").textContent = shown.note;
  picker.close();
  view.show(shown);
}

async function openPage(details) {
  const opened = await ask("page", details);
  const isDetail = opened.link.length > 0;
  Object.assign(state, isDetail ? { detail: opened } : { page: opened, detail: null });
  showPage(isDetail);
  remember(pageKey, { page: state.page, detail: state.detail });
  if (opened.warning) say("warn", opened.warning);
  else if (opened.needs_script) {
    say("warn", "This page seems to get its content from a script.", button("Run its scripts", () => setRendering(true)));
  } else if (isDetail) say("", "What you click on here is added to each record of the list.");
  await preview();
}

async function setRendering(render) {
  setRules(await askForRules("render", { render, address: state.page?.url ?? byId("url").value }));
  const shown = state.onDetail ? state.detail : state.page;
  if (shown?.fetched) await openPage({ url: shown.url });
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
byId("to-list").addEventListener("click", () => {
  say("");
  showPage(false);
});
byId("render").addEventListener("change", ({ target }) => press(target, () => setRendering(target.checked)).then(preview));
byId("styled").addEventListener("change", ({ target }) => {
  picker.close();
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

function showPreview({ problem, html, summary, name, renders, has_rules }) {
  const results = byId("results");
  const [place, message] = byId("problem").children;
  byId("problem").hidden = !problem;
  results.classList.toggle("outdated", Boolean(problem));
  editor.markError(problem?.line ?? 0);
  if (problem) {
    place.textContent = `Line ${problem.line}:`;
    place.hidden = !problem.line;
    place.onclick = () => editor.goTo(problem.line, problem.column);
    message.textContent = problem.message;
    return;
  }
  state.hasRules = has_rules;
  byId("render").checked = renders;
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

function keepUnsaved() {
  const { name, text } = rules();
  if (name === stored.name && text === stored.text) forget(draftKey);
  else remember(draftKey, { name, text, version: state.version });
}

function rulesChanged() {
  showLanguage();
  keepUnsaved();
  clearTimeout(typing);
  typing = setTimeout(preview, TYPING_PAUSE_MS);
}

editor.input.addEventListener("input", rulesChanged);
fileName.addEventListener("input", rulesChanged);
byId("language").addEventListener("change", async ({ target: { value: ending } }) => {
  // Every language can be written as YAML. Any other choice only reads the text anew.
  const written = ending === ".yaml" && (await ask("yaml").catch(() => null));
  if (written) return replaceRules(written, "The rules are now YAML.");
  fileName.value = fileName.value.replace(ENDING, ending);
  rulesChanged();
});

// A column's heading lights the elements that its field reads.
async function lightField({ field, table }) {
  picker.close();
  const { matches, records } = await ask("matches", { field, table });
  view.light(matches, records)?.scrollIntoView({ block: "nearest" });
}

async function download(format) {
  const { name, text } = await ask("download", { format });
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

const keepAutomatic = async () => replaceRules(await askForRules("keep"), "Edit these rules, or click to add fields.");

byId("results").addEventListener("click", ({ target }) => {
  const { dataset } = target;
  if (dataset.field) lightField(dataset).catch(tell);
  else if (dataset.download) press(target, () => download(dataset.download));
  else if ("keep" in dataset) press(target, keepAutomatic);
});

// The dialogs, and saving

onDialog("paste", async ({ content, upload, url }, form) => {
  const pasted = !upload.size;
  await openPage({ url, pasted, content: await base64Of(pasted ? new Blob([content]) : upload) });
  form.reset();
});

onDialog("learn", async (details) => {
  const answer = await askForRules("learn", details);
  return () => replaceRules(answer, "The fields are learned.");
});

onDialog("publish", async (details) => {
  const [sent, ownKey] = [rules(), `fyke published ${draftKey}`];
  // What this tab has published itself, it may replace unasked.
  const answer = await askUntilAgreed("publish", details, recall(ownKey) ?? []);
  if (!answer) return null;
  if (answer.entry === origin.rules) {
    stored = { ...sent, version: (state.version = answer.version) };
    keepUnsaved();
  } else remember(ownKey, [`replace:${answer.entry}:${answer.version}`]);
  const history = Object.assign(document.createElement("a"), { href: answer.location });
  history.textContent = "See its history";
  say("good", `${answer.message} `, history);
});

byId("run").addEventListener("click", ({ target }) =>
  press(target, async () => {
    if (state.page && !state.hasRules && !(await ask("preview")).has_rules) await keepAutomatic();
    const answer = await askUntilAgreed("run");
    if (!answer) return;
    if (origin.job) forget(draftKey);
    location.assign(answer.location);
  }),
);

// Start

const [draft, pages] = [recall(draftKey), recall(pageKey)];
if (draft && (draft.text !== stored.text || draft.name !== stored.name)) {
  const discard = button(stored.text ? "Discard unsaved edits" : "Start again", () => {
    state.version = stored.version;
    replaceRules(stored, "The edits are discarded.");
    discard.remove();
  });
  fileName.before(discard);
  state.version = draft.version;
  setRules(draft);
}
showLanguage();
if (pages && !byId("url").value) {
  Object.assign(state, pages);
  showPage(false);
}
if ("fetch" in main.dataset) byId("fetch").requestSubmit();
else preview();
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
main.dataset.ready = "";
