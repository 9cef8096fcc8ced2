// A key presses, or moves to, the element that names it in `data-key`.
import { isBusy } from "./actions.js";

const FIELDS = "input, textarea, select";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    return menu.querySelector("summary").focus();
  }
  if (event.target.matches(FIELDS)) {
    if (event.key === "Escape") {
      event.preventDefault();
      event.target.blur();
    }
    // Enter must neither press the form's first button nor leave the field, after which typing would act as keys.
    if (event.key === "Enter" && event.target.matches("input[data-key]:not(.search)")) event.preventDefault();
    return;
  }
  // On a Cyrillic layout, a key is known by its place.
  const byPlace = event.code === "Slash" ? "/" : event.code.replace("Key", "");
  const key = (/^[а-яёіїєґ.]$/i.test(event.key) ? byPlace : event.key).toLowerCase();
  const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  // While the page is changing, a button still belongs to the turn that is going away.
  if (!element || (element.matches("button") && (event.repeat || isBusy()))) return;
  event.preventDefault();
  if (element.matches(FIELDS)) element.focus();
  else element.click();
});
