// Forms and buttons. A form with `data-post` is sent as JSON, and the page then catches up.
import { logInAgain, restoreDrafts } from "./drafts.js";
import { isNavigating, show } from "./navigation.js";

let fading;

function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (element.textContent = ""), 2500 + 40 * message.length);
}

let sending = false;

/** Whether a form is being sent, or another page is on its way. */
export const isBusy = () => sending || isNavigating();

async function send(form, button) {
  const settings = { ...form.dataset, ...button?.dataset };
  const fields = [...new FormData(form, button)].filter(([, value]) => value !== "");
  sending = true;
  form.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(settings.post, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(Object.fromEntries(fields)),
      redirect: "manual", // A proxy that logs people in redirects to its own page.
    });
    if (response.status === 401 || response.type === "opaqueredirect") return logInAgain();
    const answer = await response.json();
    // A page's own script may listen for these, and may show a refusal itself by cancelling its event.
    const event = new CustomEvent(response.ok ? "saved" : "refused", { bubbles: true, cancelable: true, detail: answer });
    const isHandled = !form.dispatchEvent(event);
    if (!response.ok) return isHandled || toast(answer.detail);
    form.closest("details")?.removeAttribute("open");
    if ("reset" in settings) form.reset();
    await show(answer.next ?? location.href, { push: Boolean(answer.next) });
    if (answer.next) document.querySelector(".judged")?.scrollIntoView({ block: "nearest" });
    if (answer.secret) reveal(answer.secret);
    toast(answer.message);
  } catch {
    toast("Turnwatch did not answer. Reload the page to see whether this was saved.");
  } finally {
    sending = false;
    form.removeAttribute("aria-busy");
  }
}

function reveal(secret) {
  const card = document.getElementById("secret");
  card.querySelector("pre").textContent = secret;
  card.hidden = false;
  card.focus();
}

restoreDrafts();

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  if (!sending) send(event.target, event.submitter);
});

// Keeps empty filters out of the address, and gives times their zone.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.getAttribute("method") !== "get") return;
  for (const [name, value] of [...formData]) {
    if (value === "") formData.delete(name);
    else if (target.elements[name].type === "datetime-local") formData.set(name, new Date(value).toISOString());
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.closest("[data-copy]")) copy(target.closest(".snippet").querySelector("pre"));
  if (target.closest("[data-switch-theme]")) switchTheme();
});

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.");
  } catch {
    // Browsers offer the clipboard only over HTTPS or on localhost.
    getSelection().selectAllChildren(source);
    toast("Selected. Press Ctrl-C to copy.");
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  document.cookie = `turnwatch_theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}
