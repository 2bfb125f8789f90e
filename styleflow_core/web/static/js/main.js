// Wire the page's parts together.

import { byId } from "./dom.js";
import { ignoreStrayClicks } from "./double_clicks.js";
import { Editor } from "./editor.js";
import { setUpExport } from "./exporting.js";
import { listenForKeys } from "./keys.js";
import { complain, tell } from "./notices.js";
import { Opening } from "./opening.js";
import { setUpSamples } from "./samples.js";
import { served } from "./server.js";
import { setUpTransfer } from "./transfer.js";

const editor = new Editor();
const [opening, transfer, exporting] = [new Opening(editor), setUpTransfer(editor), setUpExport(editor)];
const showSamples = setUpSamples(editor, (history) => opening.open(history));
const actions = {
  "show-open": () => opening.show(),
  "show-samples": () => showSamples(editor.model ?? opening.model),
  "gallery-samples": () => [byId("open").close(), showSamples(opening.model)],
  "show-transfer": transfer.show,
  "show-export": () => editor.whenSettled(exporting.show),
  "save-work": () => editor.whenSettled(exporting.saveWork),
  undo: () => editor.undo(),
  redo: () => editor.redo(),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
ignoreStrayClicks();
listenForKeys(editor);
addEventListener("beforeunload", (event) => editor.hasUnsaved && event.preventDefault());
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  if (file && !byId("waiting").open) byId("transfer").open ? transfer.useFile(file) : opening.openFile(file);
});

const lost = await editor.tab.reclaim();
const [latest] = editor.tab.histories;
if (latest) {
  await opening.open(latest).catch(complain);
} else {
  const [names, asked] = [served.domains.map(({ name }) => name), new URLSearchParams(location.search).get("domain")];
  opening.show(names.find((name) => name === asked || names.length === 1));
}
const gone = lost.length ? [`The editor no longer has ${lost.map(({ title }) => title).join(", ")}.`] : [];
if (gone.length || served.problems.length) tell([...served.problems, ...gone].join(" "));
