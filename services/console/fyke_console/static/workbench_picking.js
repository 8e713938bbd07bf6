// The panel that a click on the page opens.

import { ask, askForRules, byId, press, say, sentence, setRules, state, tell } from "./workbench_state.js";

const USUAL_ACTION = { input: "search", textarea: "fill", select: "select" };
const pick = byId("pick");
const controls = pick.elements;

export class Picker {
  // `openPage(url)` fetches a page, and shows it.
  constructor(view, openPage) {
    this.view = view;
    this.picked = null;
    pick.addEventListener("change", ({ target }) => this.choose(target));
    pick.addEventListener("reset", () => this.close());
    pick.addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
    pick.addEventListener("submit", (event) => {
      event.preventDefault();
      press(controls.add, () => this.edit("add", { field: controls.field.value }));
    });
    controls.typed.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      controls.act.click();
    });
    const actions = {
      wider: async () => {
        const parent = this.picked.element.parentElement.closest("[data-position]");
        if (parent) await this.suggest(parent);
      },
      paging: () => this.edit("next"),
      open: async () => {
        const { url } = this.picked;
        await this.edit("link", { url, many: false });
        await openPage(url);
      },
      act: async () => {
        await this.edit("action", { kind: controls.kind.value, typed: controls.typed.value });
        await openPage(state.page.url);
      },
    };
    for (const [name, action] of Object.entries(actions)) {
      controls[name].addEventListener("click", () => press(controls[name], action));
    }
  }

  close() {
    this.picked = null;
    pick.hidden = true;
    this.view.light();
  }

  async edit(question, choices) {
    setRules(await askForRules(question, { ...this.picked.details, ...choices }));
    pick.hidden = true;
  }

  choose(target) {
    const { attribute, list, many, kind, typed } = controls;
    typed.hidden = !Object.values(USUAL_ACTION).includes(kind.value);
    if (![attribute, list, many].includes(target)) return;
    const choices = { attribute: attribute.value, whole_page: !list.checked };
    if (target === many) choices.many = many.checked;
    this.suggest(this.picked.element, choices).catch(tell);
  }

  async suggest(element, choices = {}) {
    const details = { position: Number(element.dataset.position), ...choices };
    const mine = (this.picked = { element, details });
    // What the panel shows must not be taken for the new click's.
    pick.inert = true;
    const answer = await ask("suggest", details).catch((error) => {
      this.close();
      throw error;
    });
    if (this.picked !== mine) return;
    mine.url = answer.url;
    say("");
    this.view.light(answer.matches, answer.records);
    showField(answer, details);
    controls.open.hidden = !answer.url || !answer.field;
    controls.paging.hidden = !answer.may_page;
    byId("pick-action").hidden = state.onDetail || !state.page.fetched;
    byId("pick-more").hidden = [...byId("pick-more").children].every((each) => each.hidden);
    controls.kind.value = USUAL_ACTION[answer.tag] ?? "click";
    this.choose(controls.kind);
    pick.classList.toggle("above", this.view.isLow(element));
    pick.hidden = pick.inert = false;
    (answer.field ? controls.field : controls.wider).focus();
    controls.field.select();
  }
}

function showField(answer, details) {
  const { field, attribute, list, many, add } = controls;
  field.hidden = add.hidden = byId("pick-count").hidden = !answer.field;
  byId("pick-count").textContent = answer.count;
  byId("pick-steps").textContent = answer.steps;
  byId("pick-note").textContent = answer.note && sentence(answer.note);
  byId("pick-list").hidden = !answer.list_offer;
  byId("pick-list").lastElementChild.textContent = answer.list_offer;
  list.checked = !details.whole_page;
  byId("pick-many").hidden = !answer.may_be_many;
  many.checked = answer.many;
  const attributes = answer.attributes.map((name) => new Option(name === "href" ? "its link" : name, name));
  attribute.replaceChildren(new Option("its content", ""), ...attributes);
  attribute.value = details.attribute ?? "";
  field.value = answer.field ?? "";
}
