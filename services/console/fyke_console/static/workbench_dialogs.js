// The workbench's dialogs.

import { ask, byId, press, sentence } from "./workbench_state.js";

// `action` may give a function, to run once the dialog has closed and the rest can take the focus.
export function onDialog(id, action) {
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
      const afterwards = await action(Object.fromEntries(new FormData(event.target)), event.target);
      if (afterwards === null) return;
      dialog.close();
      afterwards?.();
    };
    press(dialog.querySelector(".primary"), submit, (error) => {
      problem.textContent = sentence(error.message);
      problem.hidden = false;
    });
  });
}

// Gives the chosen answer, or nothing.
function choose({ question, choices }) {
  const dialog = byId("question");
  const buttons = dialog.querySelector(".actions");
  const offered = Object.entries(choices).map(([value, textContent]) =>
    Object.assign(document.createElement("button"), { value, textContent }),
  );
  byId("question-text").textContent = `${sentence(question)}.`;
  buttons.replaceChildren(buttons.firstElementChild, ...offered);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => done(dialog.returnValue), { once: true }));
}

// Asks again after each question that the user answers. Gives null if one is cancelled.
export async function askUntilAgreed(question, details = {}, answers = []) {
  const answer = await ask(question, { ...details, answers });
  if (!answer.question) return answer;
  const chosen = await choose(answer);
  return chosen ? askUntilAgreed(question, details, [...answers, chosen]) : null;
}
