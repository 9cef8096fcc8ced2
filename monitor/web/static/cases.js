// The case editor. A card with unsaved text is marked, so that no update of the page changes or removes it. It then
// also keeps the version that its text was based on, by which the server refuses to overwrite a colleague's work.
import { show } from "./navigation.js";

const page = document.getElementById("main");

function markUnsaved(form, isUnsaved) {
  form.closest(".case").toggleAttribute("data-unsaved", isUnsaved);
  form.querySelector("[data-discard]").hidden = !isUnsaved;
}

// Text may be there from the start, restored after a login.
for (const field of page.querySelectorAll("input, textarea")) {
  if (field.value !== field.defaultValue) markUnsaved(field.form, true);
}

page.addEventListener("input", ({ target }) => markUnsaved(target.form, true));

page.addEventListener("reset", ({ target: form }) => {
  markUnsaved(form, false);
  form.querySelector("[data-refusal]").hidden = true;
});

page.addEventListener("click", ({ target }) => {
  // After the form's own reset, the card catches up with what is saved.
  if (target.closest("[data-discard]")) setTimeout(show);
});

page.addEventListener("saved", ({ target: form }) => {
  form.reset(); // Otherwise the fields would go on showing the text as typed, and not as it was scrubbed.
  for (const fold of form.querySelectorAll("details")) fold.open = false;
});

page.addEventListener("refused", (event) => {
  event.preventDefault(); // The reason stays on the card: a toast would fade before it could be acted on.
  const { detail, state } = event.detail;
  const refusal = event.target.querySelector("[data-refusal]");
  const stale = refusal.querySelector("[data-stale]");
  if (state) {
    const url = new URL(stale.querySelector("a").href);
    url.searchParams.set("state", state);
    stale.querySelector("a").href = url;
  }
  stale.hidden = !state;
  refusal.hidden = false;
  refusal.querySelector("span").textContent = detail;
});
