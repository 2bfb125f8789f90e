// Where a picture comes from: the gallery, a seed or a file.

import { byId, onFile, onSubmit, options } from "./dom.js";
import { History } from "./history.js";
import { tell } from "./notices.js";
import { waitFor } from "./waiting.js";

const GALLERY_SIZE = 12;

/** Gives a function that shows the dialog, and one that opens a file. */
export function setUpOpening(editor) {
  const { server, tiles, tab } = editor;
  let firstSeed = 0;

  function open(history) {
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    editor.open(history);
  }

  const ofSeed = (seed) => new History({ origin: { kind: "seed", seed } });
  const tile = (history) => tiles.make(() => history.recipe(), history.title, () => open(history));

  function turnGallery(pages) {
    firstSeed += pages * GALLERY_SIZE;
    byId("earlier-seeds").disabled = !firstSeed;
    byId("gallery").replaceChildren(...Array.from({ length: GALLERY_SIZE }, (_, i) => tile(ofSeed(firstSeed + i))));
  }

  async function openFile(file) {
    const settings = { quality: byId("quality").value, index: byId("index").value || 0, aligned: byId("aligned").checked };
    const history = new History(await waitFor(`Opening ${file.name}`, (lane) => server.upload("open", file, settings, lane)));
    open(history);
    const { name, kind, count, index } = history.origin;
    if (count > 1) {
      const [what, last] = [kind === "photo" ? server.subject : "code", count - 1];
      tell(`This is ${what} ${index} of ${name}, which has numbers 0 to ${last}. Choose another under Open.`);
    }
  }

  function show() {
    byId("recent-section").hidden = !tab.histories.length;
    byId("recent").replaceChildren(...tab.histories.map(tile));
    turnGallery(0);
    byId("open").showModal();
  }

  byId("quality").append(...options(server.qualities));
  byId("quality").value = "balanced";
  byId("index-title").textContent = `Which ${server.subject}`;
  byId("earlier-seeds").onclick = () => turnGallery(-1);
  byId("later-seeds").onclick = () => turnGallery(1);
  onSubmit(byId("seed-form"), () => open(ofSeed(byId("seed").valueAsNumber)));
  onFile(byId("open-file"), openFile);
  return { show, openFile };
}
