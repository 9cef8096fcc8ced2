import "./actions.js";
import "./keys.js";
import "./terms.js";
import "./tips.js";
import { keepLive, LIVE_EVERY_MS } from "./navigation.js";
import { localise } from "./times.js";

localise(document);
setTimeout(keepLive, LIVE_EVERY_MS);
const current = document.querySelector(".side [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 2;
