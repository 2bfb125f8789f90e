// Choose the domain, and wire the page's parts together.

import { byId, options } from "./dom.js";
import { Editor } from "./editor.js";
import { setUpExport } from "./exporting.js";
import { complain, tell } from "./notices.js";
import { setUpOpening } from "./opening.js";
import { setUpSamples } from "./samples.js";
import { connect, request } from "./server.js";
import { setUpTransfer } from "./transfer.js";

async function start() {
  const { domains, problems } = await request("/domains");
  const asked = new URLSearchParams(location.search).get("domain");
  const domain = domains.includes(asked) ? asked : domains[0];
  byId("domain").append(...options(domains));
  byId("domain").value = domain;
  byId("domain").onchange = ({ target }) => (location.search = new URLSearchParams({ domain: target.value }));

  const server = await connect(domain);
  document.body.style.setProperty("--aspect", server.aspect);
  byId("model").textContent = `model ${server.model}`;
  byId("empty").textContent = "Open a picture, or drop one here.";

  const editor = new Editor(server);
  const [opening, transfer, exporting] = [setUpOpening(editor), setUpTransfer(editor), setUpExport(editor)];
  const actions = {
    "show-open": opening.show,
    "show-samples": setUpSamples(editor),
    "show-transfer": transfer.show,
    "show-export": () => editor.whenSettled(exporting.show),
    "save-work": () => editor.whenSettled(exporting.saveWork),
    undo: () => editor.undo(),
    redo: () => editor.redo(),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("show-open").disabled = byId("show-samples").disabled = false;
  listenForKeys(editor);
  listenForDrops((file) => (byId("transfer").open ? transfer.useFile : opening.openFile)(file));

  const [latest] = editor.tab.histories;
  if (latest) editor.open(latest);
  else opening.show();
  for (const { title } of editor.tab.lost) problems.push(`The editor was restarted, so ${title} is no longer open.`);
  if (problems.length) tell(problems.join(" "));
}

function listenForKeys(editor) {
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    event.target.onblur?.(); // ends a run of arrow keys, so that it is the edit taken back
    if (key === "y" || event.shiftKey) editor.redo();
    else editor.undo();
  });
  byId("steps").onkeydown = ({ key }) => {
    if (key === "ArrowLeft") editor.undo();
    if (key === "ArrowRight") editor.redo();
  };
}

function listenForDrops(use) {
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    if (file && !byId("waiting").open) use(file);
  });
}

for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
start().catch((error) => {
  byId("empty").textContent = "The model could not be loaded.";
  complain(error);
});
