// Keeps what was typed into the page while its reader logs in again.
const KEY = "turnwatch_drafts";

const typedFields = () => document.querySelectorAll("textarea[name], input[name]:not([type=hidden], [type=password], [type=radio], [type=checkbox]), select[name]");

// A form's hidden fields say which turn or case it is about, so text cannot return to the wrong one.
function identify(field) {
  const hidden = [...(field.form?.querySelectorAll("input[type=hidden]") ?? [])];
  return JSON.stringify([field.form?.dataset.post, hidden.map(({ value }) => value), field.name]);
}

function isChanged(field) {
  if (!field.options) return field.value !== field.defaultValue;
  return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
}

/** Reloads the page, which leads through the login page and back. */
export function logInAgain(url = location.href) {
  const drafts = [...typedFields()].filter((field) => field.form?.dataset.post && isChanged(field));
  if (drafts.length) sessionStorage.setItem(KEY, JSON.stringify(drafts.map((field) => [identify(field), field.value])));
  if (url === location.href) location.reload();
  else location.assign(url);
}

export function restoreDrafts() {
  const drafts = new Map(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));
  sessionStorage.removeItem(KEY);
  if (!drafts.size) return;
  for (const field of typedFields()) {
    const id = identify(field);
    if (!drafts.has(id)) continue;
    field.value = drafts.get(id);
    drafts.delete(id);
    for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
  // Outside #app, so that a live update does not remove it.
  const notice = document.getElementById("drafts");
  notice.querySelector("pre").textContent = [...drafts.values()].join("\n\n");
  notice.querySelector("div").hidden = !drafts.size;
  notice.hidden = false;
  notice.querySelector("button").onclick = () => (notice.hidden = true);
}
