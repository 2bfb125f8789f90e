// Downloads, and the command and code that make the same picture.

import { byId, download, element, onSubmit, options } from "./dom.js";
import { isNumeric, scaleOf } from "./scales.js";
import { waitFor } from "./waiting.js";

/** Gives a function that shows the dialog, and one that saves the history. */
export function setUpExport(editor) {
  const { server } = editor;
  const stops = [byId("sweep-first"), byId("sweep-last")];
  const named = (ending) => editor.view.stem + ending;

  async function save(action, content, name) {
    download(await waitFor(`Making ${name}`, (lane) => server.ask(action, content, lane)), name);
  }

  function offerStops() {
    const attribute = server.attributes[byId("sweep-name").selectedIndex];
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

  function show() {
    const { shell, python, start_file } = editor.view;
    byId("shell").textContent = shell;
    byId("python").textContent = python;
    byId("shell-section").hidden = !shell;
    byId("start-note").hidden = !start_file;
    byId("export").showModal();
  }

  byId("export-picture").onclick = () => {
    const suffix = byId("picture-format").value;
    save(`picture.${suffix}`, editor.history.recipe(), named(`-edited.${suffix}`));
  };
  byId("export-latent").onclick = () => save("latent.npz", editor.history.recipe(), named("-edited.npz"));
  byId("export-start").onclick = () => save("latent.npz", editor.history.recipe(0), editor.view.start_file);
  byId("sweep-name").append(...options(server.attributes.map(({ name }) => name)));
  byId("sweep-name").onchange = offerStops;
  byId("sweep-format").onchange = ({ target }) => (byId("sweep-frames").value = target.value === "png" ? 6 : 24);
  offerStops();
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
  return { show, saveWork: () => save("work.styleflow", editor.history, named(".styleflow")) };
}
