// Messages and errors, in words.

import { byId } from "./dom.js";
import { Superseded } from "./server.js";

const notice = byId("notice");

export function tell(words, kind = "") {
  // Whatever lies outside an open dialog is dimmed, and cannot be reached.
  (document.querySelector("dialog[open]") ?? document.body).append(notice);
  byId("notice-words").textContent = words;
  Object.assign(notice, { className: kind, hidden: false });
}

export function dismiss() {
  notice.hidden = true;
}

export function complain(error) {
  if (!(error instanceof Superseded)) tell(error.message, "error");
}

byId("dismiss").onclick = dismiss;
addEventListener("close", ({ target }) => !target.open && target.contains(notice) && dismiss(), { capture: true });
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});
