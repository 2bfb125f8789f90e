// A grid of new pictures that share the chosen attributes.

import { makeControls } from "./controls.js";
import { byId, element } from "./dom.js";
import { History } from "./history.js";
import { isNumeric } from "./scales.js";
import { ask } from "./server.js";

const GRID_SIZE = 9;

/** Gives a function that shows the dialog for a model. `open` is called with the chosen sample's history. */
export function setUpSamples(editor, open) {
  const fixed = new Map();
  let firstSeed = 0;
  let model, controls, thumbnails;

  function chip([name, change]) {
    const onclick = () => {
      fixed.delete(name);
      draw();
      byId("more-samples").focus();
    };
    return element("button", { onclick, ariaLabel: `Remove ${change}` }, `${change} ×`);
  }

  function tile(seed) {
    const history = new History({ domain: model.domain, origin: { kind: "sample", seed, conditions: [...fixed.values()] } });
    const noteMisses = async (made) => {
      const { reports } = await ask("describe", history.recipe());
      made.append(...reports.map(({ words }) => element("span", { className: "miss short" }, words)));
    };
    return editor.tiles.make(() => history.recipe(), history.title, () => open(history), noteMisses);
  }

  function draw() {
    for (const attribute of model.attributes) {
      const { name, labels = [] } = attribute;
      const { node, show } = controls.get(name);
      const text = fixed.get(name)?.slice(name.length + 1);
      const number = labels.includes(text) ? labels.indexOf(text) : Number(text);
      show(text && isNumeric(attribute) ? number : text, text, thumbnails?.[name]);
      node.classList.toggle("free", !text);
    }
    const hint = element("span", { className: "quiet" }, "Nothing is fixed yet. Choose a picture to edit it.");
    byId("conditions").replaceChildren(...(fixed.size ? [...fixed].map(chip) : [hint]));
    byId("sample-grid").replaceChildren(...Array.from({ length: GRID_SIZE }, (_, i) => tile(firstSeed + i)));
  }

  function use(chosen) {
    model = chosen;
    fixed.clear();
    byId("sample-grid").style.setProperty("--aspect", model.aspect);
    controls = makeControls(model.attributes, byId("sample-controls"), {
      drag() {},
      commit(change, name) {
        fixed.set(name, change);
        draw();
      },
    });
  }

  byId("more-samples").onclick = () => {
    firstSeed += GRID_SIZE;
    draw();
  };
  return (chosen) => {
    if (chosen !== model) use(chosen);
    thumbnails = model === editor.model ? editor.view.thumbnails : null;
    draw();
    byId("samples").showModal();
  };
}
