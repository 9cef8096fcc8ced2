// Fills the popover that a term opens, and puts it beside the term. The browser opens and closes it.
const popover = document.getElementById("explanation");
const MARGIN = 8;
let explained;

document.addEventListener("click", (event) => {
  const term = event.target.closest(".term");
  if (!term) return;
  event.preventDefault();
  const wasShown = popover.matches(":popover-open") && term === explained;
  popover.togglePopover(!wasShown);
  explained = term;
  if (wasShown) return;
  // Filled once it is visible, so that a screen reader announces it.
  popover.textContent = term.dataset.explanation;
  const { left, top, bottom } = term.getBoundingClientRect();
  const fitsBelow = bottom + popover.offsetHeight + 2 * MARGIN < innerHeight;
  const rightmost = document.documentElement.clientWidth - popover.offsetWidth - MARGIN;
  popover.style.left = `${scrollX + Math.max(MARGIN, Math.min(left, rightmost))}px`;
  popover.style.top = `${scrollY + (fitsBelow ? bottom + MARGIN : top - popover.offsetHeight - MARGIN)}px`;
});

// Escape closes the explanation alone, and not also the turn or menu behind it.
addEventListener("keydown", (event) => event.key === "Escape" && popover.matches(":popover-open") && event.stopPropagation(), true);
document.addEventListener("focusin", ({ target }) => target.matches(".term") || popover.togglePopover(false));
