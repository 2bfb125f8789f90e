// Take chosen attributes from a second picture.

import { byId, element, onFile, onSubmit, showBlob } from "./dom.js";
import { askable } from "./scales.js";
import { waitFor } from "./waiting.js";

/** Gives a function that shows the dialog, and one that takes a file as the second picture. */
export function setUpTransfer(editor) {
  const { server, tiles } = editor;
  const [form, picture] = [byId("transfer-form"), byId("source-picture")];
  const ticked = () => [...form.querySelectorAll(":checked")];

  async function offer(title, values, blob) {
    const kept = ticked().map((box) => box.name);
    const rows = server.attributes.map((attribute) => {
      const { name, kind, labels } = attribute;
      const value = askable(attribute, values[name]);
      const box = element("input", { type: "checkbox", name, value: `${name}=${value}`, checked: kept.includes(name) });
      const words = kind === "vector" ? "" : (labels?.[Math.round(value)] ?? value);
      return element("label", { className: "check" }, box, name, element("span", { className: "quiet" }, words));
    });
    byId("source-values").replaceChildren(...rows);
    byId("source-name").textContent = title;
    // A latent file, or a photo in a format that the browser lacks, goes by its name alone.
    picture.hidden = await showBlob(picture, blob).then(() => false, () => true);
  }

  async function useSeed() {
    const seed = byId("source-seed").valueAsNumber;
    const recipe = { origin: { kind: "seed", seed }, changes: [] };
    const { values } = await server.ask("describe", recipe, "transfer");
    await offer(`seed ${seed}`, values, await tiles.preview(recipe));
  }

  async function useFile(file) {
    const values = await waitFor(`Measuring ${file.name}`, (lane) => server.upload("attributes", file, {}, lane));
    await offer(file.name, values, file);
  }

  function show() {
    byId("transfer").showModal();
    if (!byId("source-name").textContent) useSeed();
  }

  onSubmit(byId("source-form"), useSeed);
  onFile(byId("source-file"), useFile);
  form.onchange = () => (byId("apply-transfer").disabled = !ticked().length);
  onSubmit(form, () => {
    byId("transfer").close();
    editor.commit(ticked().map((box) => box.value));
  });
  return { show, useFile };
}
