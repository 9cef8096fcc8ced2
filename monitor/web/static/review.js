// The Review form: keeps each turn's unsaved note with that turn, and stops a stray key from labelling a new turn.
import { isBusy } from "./actions.js";

// Longer than the gap in a double press, and shorter than reading any turn.
const PAUSE_MS = 500;
const FIELDS = ["note", "category"];

const currentForm = () => document.querySelector("form[data-turn]");
const draftKey = (turn) => `turnwatch_review/${document.getElementById("review").dataset.drafts}/${turn}`;

function keepDraft(turn, values) {
  sessionStorage.setItem(draftKey(turn), JSON.stringify(FIELDS.map((name) => values(name))));
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(draftKey(form.dataset.turn)));
  draft?.forEach((value, index) => (form.elements[FIELDS[index]].value = value));
}

let pause = null;

function setPaused(isPaused) {
  clearTimeout(pause);
  pause = isPaused ? setTimeout(setPaused, PAUSE_MS, false) : null;
  for (const button of currentForm()?.querySelectorAll(".answers button") ?? []) button.disabled = isPaused;
}

let shownForm = currentForm();
if (shownForm) restoreDraft(shownForm);

document.addEventListener("shown", () => {
  const form = currentForm();
  if (form && form !== shownForm) {
    restoreDraft(form);
    setPaused(true);
  }
  shownForm = form;
});

// Whoever goes on typing outside a field has not seen the new turn, so the pause lasts until they stop.
document.addEventListener("keydown", (event) => {
  if (pause && event.key.length === 1 && !event.target.matches("input, textarea")) setPaused(true);
}, { capture: true });

// "Mark as the first bad turn" turns into its own undo, which the second click of a double click would press.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("#review button[data-post]")) event.preventDefault();
});

// What was typed now would miss the label that is on its way.
document.addEventListener("beforeinput", (event) => isBusy() && event.preventDefault());

document.addEventListener("input", ({ target: { form } }) => {
  if (form?.dataset.turn) keepDraft(form.dataset.turn, (name) => form.elements[name].value);
});

document.addEventListener("saved", ({ target: form, detail: { is_text_saved: isSaved, taken_back: takenBack } }) => {
  if (takenBack) keepDraft(takenBack.turn, (name) => takenBack[name]);
  if (!isSaved) return;
  sessionStorage.removeItem(draftKey(form.dataset.turn));
  form.reset();
});
