// If the first click of a double click opens or closes a dialog, the second would land on something else.

const PAUSE_MS = 500;
const NEAR_PIXELS = 6;

export function ignoreStrayClicks() {
  let first = null;
  let isStray = false;

  function notePress({ timeStamp, clientX, clientY }) {
    const dialogs = [...document.querySelectorAll("dialog[open]")].map(({ id }) => id).join();
    const isSecond = first && timeStamp - first.timeStamp < PAUSE_MS && Math.hypot(clientX - first.clientX, clientY - first.clientY) < NEAR_PIXELS;
    isStray = isSecond && dialogs !== first.dialogs;
    if (!isStray) first = { timeStamp, clientX, clientY, dialogs };
  }

  function swallow(event) {
    if (!isStray || (event.type === "click" && !event.detail)) return; // a key's click has no count
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener("pointerdown", notePress, { capture: true });
  // Not pointerdown's default, or the browser would send no mousedown, and that is what moves a slider.
  addEventListener("pointerdown", (event) => isStray && event.stopImmediatePropagation(), { capture: true });
  for (const type of ["mousedown", "pointerup", "click"]) addEventListener(type, swallow, { capture: true });
}
