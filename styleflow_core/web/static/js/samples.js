// A grid of new pictures that share the chosen attributes.

import { makeControls } from "./controls.js";
import { byId, element } from "./dom.js";
import { History } from "./history.js";
import { isNumeric, scaleOf } from "./scales.js";

const GRID_SIZE = 9;

export function setUpSamples(editor) {
  const { server, tiles } = editor;
  const fixed = new Map();
  let firstSeed = 0;
  const controls = makeControls(server.attributes, byId("sample-controls"), {
    drag() {},
    commit(change, name) {
      fixed.set(name, change);
      draw();
    },
  });

  function chip([name, change]) {
    const onclick = () => {
      fixed.delete(name);
      draw();
      byId("more-samples").focus();
    };
    return element("button", { onclick, ariaLabel: `Remove ${change}` }, `${change} ×`);
  }

  function tile(seed) {
    const history = new History({ origin: { kind: "sample", seed, conditions: [...fixed.values()] } });
    return tiles.make(() => history.recipe(), history.title, () => {
      byId("samples").close();
      editor.open(history);
    });
  }

  function draw() {
    for (const attribute of server.attributes) {
      const { name, labels = [] } = attribute;
      const { node, show } = controls.get(name);
      const text = fixed.get(name)?.slice(name.length + 1);
      const { low, high } = scaleOf(attribute);
      const number = labels.includes(text) ? labels.indexOf(text) : Number(text ?? (low + high) / 2);
      show(isNumeric(attribute) ? number : text, editor.view?.thumbnails[name]);
      node.classList.toggle("free", !text);
      if (!text) for (const button of node.querySelectorAll("[aria-pressed]")) button.ariaPressed = false;
    }
    const hint = element("span", { className: "quiet" }, "Nothing is fixed yet. Choose a picture to edit it.");
    byId("conditions").replaceChildren(...(fixed.size ? [...fixed].map(chip) : [hint]));
    byId("sample-grid").replaceChildren(...Array.from({ length: GRID_SIZE }, (_, i) => tile(firstSeed + i)));
  }

  byId("more-samples").onclick = () => {
    firstSeed += GRID_SIZE;
    draw();
  };
  return () => {
    draw();
    byId("samples").showModal();
  };
}
