// A job's form. It keeps what is typed until a save has gone through.

import { attachEditor } from "./editor.js";
import { forget, recall, remember, textKey } from "./unsaved.js";

const form = document.getElementById("job");
const { job } = form.dataset;
const part = (id) => form.querySelector(`#${id}`);

// The inputs that are kept together, by their key in the tab's storage.
function groups() {
  const files = [...form.querySelectorAll("[data-file]")].map((card) => [
    textKey({ job, file: card.dataset.file }),
    [...card.querySelectorAll("[name]")],
  ]);
  const settings = form.querySelectorAll("[name=params], [name=cron], [name=tz]");
  return [...files, [`fyke settings ${job}`, [...settings]]];
}

const valuesOf = (inputs) => Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
const stored = new Map(groups().map(([key, inputs]) => [key, JSON.stringify(valuesOf(inputs))]));

function keep() {
  for (const [key, inputs] of groups()) {
    const values = valuesOf(inputs);
    if (JSON.stringify(values) === stored.get(key)) forget(key);
    else remember(key, { ...values, version: form.elements.version.value });
  }
}

const forgetAll = () => [...stored.keys(), ...groups().map(([key]) => key)].forEach(forget);

function restore() {
  for (const [key, inputs] of groups()) {
    const kept = recall(key);
    if (!kept || inputs.every(({ name, value }) => kept[name] === value)) continue;
    for (const input of inputs) input.value = kept[input.name] ?? input.value;
    form.elements.version.value = kept.version;
    part("unsaved").hidden = false;
  }
  for (const box of form.querySelectorAll(".editor")) attachEditor(box).paint();
}

function showRefusal(...content) {
  if (content.length) part("refusal").replaceChildren(...content);
  part("refusal").hidden = false;
  if (!form.querySelector(".editor .wrong")) part("refusal").focus();
}

// Sent by script, so that a refusal of any kind leaves the form, and its chosen files, in place.
async function save(button) {
  const reply = await fetch(form.action, { method: "POST", body: new FormData(form, button) });
  if (reply.redirected) {
    forgetAll();
    return location.assign(reply.url);
  }
  const answer = new DOMParser().parseFromString(await reply.text(), "text/html");
  const refused = answer.querySelector("form#job");
  if (refused) {
    form.replaceChildren(...refused.children);
    form.querySelectorAll(".editor").forEach(attachEditor);
    keep();
    return showRefusal();
  }
  const cause = answer.querySelector("main p")?.textContent ?? reply.statusText;
  const signIn = Object.assign(document.createElement("a"), { textContent: "Sign in" });
  signIn.href = `/sign-in?${new URLSearchParams({ next: location.pathname })}`;
  showRefusal(`Not saved. ${cause} Your edits are kept.`, ...(reply.status === 401 ? [signIn] : []));
}

form.addEventListener("input", keep);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  // The answer replaces the form, and would take with it what was typed meanwhile.
  const boxes = form.querySelectorAll("textarea, input");
  for (const box of boxes) box.readOnly = true;
  await save(event.submitter).catch(() => showRefusal("The console does not answer. Your edits are kept."));
  for (const box of boxes) box.readOnly = false;
  form.ariaBusy = null;
});
form.addEventListener("click", ({ target }) => {
  if (!target.matches("#unsaved button")) return;
  forgetAll();
  location.reload();
});
// A page that Back brings out of the browser's memory may be older than what is kept.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

restore();
form.dataset.ready = "";
