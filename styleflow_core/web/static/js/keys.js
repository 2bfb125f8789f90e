// Undo and redo from the keyboard.

import { byId } from "./dom.js";

/** "undo" or "redo", if that is what the key asks for. */
export function historyKey({ key, ctrlKey, metaKey, shiftKey }) {
  return (ctrlKey || metaKey) && { z: shiftKey ? "redo" : "undo", y: "redo" }[key?.toLowerCase()];
}

export function listenForKeys(editor) {
  addEventListener("keydown", (event) => {
    const action = historyKey(event);
    if (!action || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    event.target.onblur?.(); // ends a run of arrow keys, so that it is the edit taken back
    editor[action]();
  });
  byId("steps").onkeydown = ({ key }) => {
    if (key === "ArrowLeft") editor.undo();
    if (key === "ArrowRight") editor.redo();
  };
}
