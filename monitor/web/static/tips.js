// Reads out the part of a chart that the pointer is on.
import { period } from "./times.js";

const tip = document.getElementById("tip");

document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const { tip: text, since, until } = target.closest?.("[data-tip]")?.dataset ?? {};
  tip.textContent = text ? (since ? `${period(since, until ?? since)}\n${text}` : text) : "";
  if (!text) return;
  tip.style.left = `${Math.max(8, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 16))}px`;
  tip.style.top = `${Math.max(8, clientY - tip.offsetHeight - 12)}px`;
});

document.addEventListener("scroll", () => (tip.textContent = ""), { passive: true });
