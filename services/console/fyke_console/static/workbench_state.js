// What the workbench's parts share. The pages and the rules live here, and go to the server with
// every question.

import { attachEditor } from "./editor.js";

export const byId = (id) => document.getElementById(id);
export const origin = JSON.parse(byId("main").dataset.origin);
export const editor = attachEditor(document.querySelector(".editor"));

export const state = {
  // The stored version that the edits began from.
  version: byId("main").dataset.version,
  // The open page, a page that one of its records links to, and which of the two is shown.
  page: null,
  detail: null,
  onDetail: false,
  hasRules: false,
};

export const rules = () => ({ name: byId("file-name").value, text: editor.text });

export function setRules({ name, text }) {
  byId("file-name").value = name;
  editor.replace(text);
}

export async function ask(question, details = {}) {
  const { version, page, detail, onDetail } = state;
  const pages = { page: page?.page, address: page?.url, detail: detail?.page, detail_url: detail?.url };
  const link = onDetail ? detail.link : [];
  const reply = await fetch(`/workbench/${question}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...origin, ...rules(), version, ...pages, link, ...details }),
  }).catch(() => Promise.reject(new Error("the console does not answer")));
  if (reply.status === 401) throw new Error("the sign-in has ended. Reload to sign in; your edits are kept");
  const answer = await reply.json().catch(() => ({ error: `the console answered ${reply.status}` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

// Asks for new rules. Those that were typed while it took are not overwritten.
export async function askForRules(question, details) {
  const before = editor.text;
  const answer = await ask(question, details);
  if (editor.text !== before) throw new Error("the rules were edited meanwhile; try again");
  return answer;
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export function say(tone, ...content) {
  byId("message").className = `notice ${tone}`;
  byId("message").replaceChildren(...content);
  byId("message").hidden = !content.length;
}

export const tell = (error) => say("bad", sentence(error.message));

// Runs an action for a control, which is off meanwhile.
export async function press(control, action, onError = tell) {
  control.disabled = true;
  say("");
  await action().catch(onError);
  control.disabled = false;
}

export function button(label, action) {
  const made = Object.assign(document.createElement("button"), { textContent: label });
  made.addEventListener("click", () => press(made, async () => action(made)));
  return made;
}

// Puts new rules in the editor, and offers to take them back.
export function replaceRules(answer, message) {
  const before = rules();
  setRules(answer);
  const undo = button("Undo", () => setRules(before));
  say(answer.notes ? "warn" : "good", `${message} ${answer.notes ? sentence(answer.notes) : ""}`, undo);
  // After further edits it would take those back too. The editor's own undo still works.
  editor.input.addEventListener("input", () => undo.remove(), { once: true });
}
