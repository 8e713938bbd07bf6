// What every screen shares: live updates, confirmations and editors.

import { attachEditor } from "./editor.js";
import { keepLive } from "./live.js";

// A second press this soon after the first is part of a double tap.
const DOUBLE_TAP_MS = 1000;
const sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { confirm: question, busy } = form.dataset;
  const repeated = form.matches(".action") && event.timeStamp - sentAt.get(form) < DOUBLE_TAP_MS;
  if (repeated || (question && !confirm(question))) return event.preventDefault();
  sentAt.set(form, event.timeStamp);
  if (busy) event.submitter.textContent = busy;
});

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (!document.referrer) return;
  event.preventDefault();
  history.back();
});

document.querySelectorAll(".editor").forEach(attachEditor);
keepLive();
