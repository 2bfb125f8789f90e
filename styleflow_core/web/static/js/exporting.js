// Downloads, and the command and code that make the same picture.

import { byId, download, element, onSubmit, options } from "./dom.js";
import { isNumeric, scaleOf } from "./scales.js";
import { ask } from "./server.js";
import { waitFor } from "./waiting.js";

/** Gives a function that shows the dialog, and one that saves the history. */
export function setUpExport(editor) {
  let model;
  let commands;
  let framesWereTyped = false;
  const stops = [byId("sweep-first"), byId("sweep-last")];
  const named = (ending) => editor.view.stem + ending;

  async function save(action, content, name) {
    download(await waitFor(`Making ${name}`, (lane) => ask(action, content, lane)), name);
  }

  function offerStops() {
    const attribute = model.attributes[byId("sweep-name").selectedIndex];
    const { low, high } = scaleOf(attribute);
    stops.forEach((label, end) => {
      const names = attribute.choices ?? Object.keys(attribute.presets ?? {});
      const input = isNumeric(attribute)
        ? element("input", { type: "number", step: "any", required: true, value: [low, high][end] })
        : element("select", {}, ...options(names));
      if (names[end]) input.value = names[end];
      label.lastElementChild.replaceWith(input);
    });
  }

  async function showCommands() {
    commands = await ask(`commands.${byId("picture-format").value}`, editor.history.recipe());
    const { shell, python, start_file, mask_file } = commands;
    byId("shell").textContent = shell;
    byId("python").textContent = python;
    byId("shell-section").hidden = !shell;
    byId("start-note").hidden = !start_file;
    byId("mask-note").hidden = !mask_file;
  }

  async function show() {
    if (model !== editor.model) {
      model = editor.model;
      byId("sweep-name").replaceChildren(...options(model.attributes.map(({ name }) => name)));
      offerStops();
    }
    await showCommands();
    byId("export").showModal();
  }

  async function saveWork() {
    const { history } = editor;
    const steps = history.steps.length;
    await save("work.styleflow", history.work, named(".styleflow"));
    editor.markSaved(history, steps);
  }

  byId("export-picture").onclick = () => {
    const suffix = byId("picture-format").value;
    save(`picture.${suffix}`, editor.history.recipe(), named(`-edited.${suffix}`));
  };
  byId("export-latent").onclick = () => save("latent.npz", editor.history.recipe(), named("-edited.npz"));
  byId("export-start").onclick = () => save("latent.npz", editor.history.recipe(0), commands.start_file);
  byId("export-mask").onclick = () => save("mask.png", editor.history.recipe(), commands.mask_file);
  byId("picture-format").onchange = showCommands;
  byId("sweep-name").onchange = offerStops;
  byId("sweep-frames").oninput = () => (framesWereTyped = true);
  byId("sweep-format").onchange = ({ target }) => {
    if (!framesWereTyped) byId("sweep-frames").value = target.value === "png" ? 6 : 24;
  };
  onSubmit(byId("sweep-form"), () => {
    const [name, frames, suffix] = ["name", "frames", "format"].map((part) => byId(`sweep-${part}`).value);
    const order = { ...editor.history.recipe(), name, frames, stops: stops.map((label) => label.lastElementChild.value) };
    save(`sweep.${suffix}`, order, named(`-${name}.${suffix}`));
  });
  for (const button of document.querySelectorAll("[data-copy]")) {
    button.onclick = async () => {
      await navigator.clipboard.writeText(byId(button.dataset.copy).textContent);
      button.textContent = "Copied";
    };
    button.onblur = () => (button.textContent = "Copy");
  }
  return { show, saveWork };
}
