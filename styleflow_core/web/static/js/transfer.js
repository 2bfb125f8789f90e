// Take chosen attributes from a second picture.

import { byId, element, onFile, onSubmit, showBlob } from "./dom.js";
import { complain } from "./notices.js";
import { askable } from "./scales.js";
import { ask, upload } from "./server.js";
import { waitFor } from "./waiting.js";

/** Gives a function that shows the dialog, and one that takes a file as the second picture. */
export function setUpTransfer(editor) {
  const [form, picture, seedBox] = [byId("transfer-form"), byId("source-picture"), byId("source-seed")];
  const ticked = () => [...form.querySelectorAll(":checked")];
  let model;
  let newest; // the source that was chosen last, which may still be on its way

  async function offer(title, { values, thumbnails }, blob) {
    const kept = ticked().map((box) => box.name);
    const rows = model.attributes.map((attribute) => {
      const { name, kind, labels } = attribute;
      const value = askable(attribute, values[name]);
      const box = element("input", { type: "checkbox", name, value: `${name}=${value}`, checked: kept.includes(name) });
      const words = element("span", { className: "quiet" }, kind === "vector" ? "" : (labels?.[Math.round(value)] ?? value));
      const drawn = thumbnails[name] && element("img", { src: thumbnails[name].measured, alt: "" });
      return element("label", { className: "check" }, box, name, drawn ?? words);
    });
    byId("source-values").replaceChildren(...rows);
    byId("source-name").textContent = title;
    form.onchange();
    // A latent file, or a photo in a format that the browser lacks, goes by its name alone.
    picture.hidden = await showBlob(picture, blob).then(() => false, () => true);
  }

  /** `read` gives what to offer. */
  function useSource(read) {
    const mine = (newest = read().then(
      (source) => mine === newest && offer(...source),
      (error) => mine === newest && complain(error),
    ));
  }

  function useSeed() {
    if (!seedBox.validity.valid) return;
    const seed = seedBox.valueAsNumber;
    const recipe = { domain: model.domain, origin: { kind: "seed", seed } };
    useSource(async () => [`seed ${seed}`, await ask("describe", recipe, "transfer"), await editor.tiles.preview(recipe)]);
  }

  function useFile(file) {
    const measure = (lane) => upload(`${model.domain}/attributes`, file, {}, lane);
    useSource(async () => [file.name, await waitFor(`Measuring ${file.name}`, measure), file]);
  }

  function show() {
    byId("transfer").showModal();
    if (model === editor.model) return;
    model = editor.model;
    byId("source-values").replaceChildren();
    useSeed();
  }

  seedBox.oninput = useSeed;
  onFile(byId("source-file"), useFile);
  form.onchange = () => (byId("apply-transfer").disabled = !ticked().length);
  onSubmit(form, async () => {
    await newest;
    if (!byId("transfer").open || !ticked().length) return;
    byId("transfer").close();
    editor.commit(ticked().map((box) => box.value));
  });
  return { show, useFile };
}
