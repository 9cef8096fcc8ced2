// Changes a page into a newer copy in place, so that scrolling, focus, open folds and typing survive.
// An element marked `data-unsaved` holds a person's typing, and stays as it is even if the newer copy lacks it.

const alike = (a, b) => a.nodeName === b.nodeName && a.id === b.id;
const isUnsaved = (node) => node?.dataset?.unsaved !== undefined;

export function morph(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (isUnsaved(shown) || shown.isEqualNode(fresh)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || shown.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
    else shown.removeAttribute(name);
  }
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    // A child with an id is looked for further on: what stood before it has gone.
    let match = next;
    while (child.id && match && !alike(match, child)) match = match.nextSibling;
    if (match && alike(match, child)) {
      removeUpTo(next, match);
      morph(match, child);
      next = match.nextSibling;
    } else if (!isUnsaved(child.id && document.getElementById(child.id))) {
      shown.insertBefore(child, next);
    }
  }
  removeUpTo(next, null);
}

function removeUpTo(node, end) {
  while (node !== end) {
    const following = node.nextSibling;
    if (!isUnsaved(node)) node.remove();
    node = following;
  }
}
