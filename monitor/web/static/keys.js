// A key presses, or moves to, the element that names it in `data-key`.

const FIELDS = "input, textarea, select";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    return menu.querySelector("summary").focus();
  }
  if (event.target.matches(FIELDS)) {
    // In a review's note, Enter must not press the form's first button.
    const leaves = event.key === "Escape" || (event.key === "Enter" && event.target.matches("[data-key]:not(.search)"));
    if (leaves) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  // On a Cyrillic layout, a key is known by its place.
  const byPlace = event.code === "Slash" ? "/" : event.code.replace("Key", "");
  const key = (/^[а-яёіїєґ.]$/i.test(event.key) ? byPlace : event.key).toLowerCase();
  const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!element || (event.repeat && element.matches("button"))) return;
  event.preventDefault();
  if (element.matches(FIELDS)) element.focus();
  else element.click();
});
