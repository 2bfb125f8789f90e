// A control for each kind of attribute. Each gives its parts, and `show` for a measured value.

import { element } from "./dom.js";
import { NumberGesture } from "./gestures.js";
import { scaleOf } from "./scales.js";

/** `drag` and `commit` are called with a change, such as "name=1", and the attribute's name. */
export function makeControls(attributes, container, { drag, commit }) {
  const controls = attributes.map((attribute) => {
    const { name, kind, unit = kind === "angle" ? "degrees" : "", description } = attribute;
    const { parts, show } = KINDS[kind](attribute, {
      drag: (value) => drag(`${name}=${value}`, name),
      commit: (value) => commit(`${name}=${value}`, name),
    });
    const note = element("span", { className: "quiet" }, unit);
    const title = element("span", { className: "name", title: description }, name.replaceAll("_", " "), note);
    const node = element("div", { className: "control", role: "group", ariaLabel: name }, title, ...parts);
    return [name, { node, show }];
  });
  container.replaceChildren(...controls.map(([, { node }]) => node));
  return new Map(controls);
}

function slider({ low, high, step }, ariaLabel, oninput) {
  const input = element("input", { type: "range", className: "slider", min: low, max: high, step, ariaLabel });
  const place = (value) => {
    input.value = value;
    input.style.setProperty("--share", `${(100 * (value - low)) / (high - low)}%`);
  };
  input.oninput = () => oninput(input.valueAsNumber);
  return { input, place };
}

function buttons(names, className, choose) {
  const group = element("div", { className });
  group.append(...names.map((name) => element("button", { onclick: () => choose(name) }, name)));
  const press = (chosen) => names.forEach((name, index) => (group.children[index].ariaPressed = name === chosen));
  return { group, press };
}

function continuous(attribute, actions, onPlace = () => {}) {
  const { input, place } = slider(scaleOf(attribute), attribute.name, (value) => gesture.move(value));
  const gesture = new NumberGesture(attribute, input, (value) => [place(value), onPlace(value)], actions);
  input.onchange = () => gesture.release(); // a screen reader moves it with neither pointer nor key
  return { parts: [gesture.box, input], show: (value) => gesture.show(value) };
}

function binary(attribute, actions) {
  const { group, press } = buttons(attribute.labels, "switch", actions.commit);
  const { parts, show } = continuous(attribute, actions, (value) => press(attribute.labels[Math.round(value)]));
  return { parts: [group, parts[1]], show };
}

function categorical({ choices }, { commit }) {
  const { group, press } = buttons(choices, "choices", (choice) => [press(choice), commit(choice)]);
  return { parts: [element("span"), group], show: press };
}

function angle(attribute, actions) {
  const dial = element("div", { className: "dial", role: "slider", tabIndex: 0, ariaLabel: attribute.name });
  Object.assign(dial, { ariaValueMin: 0, ariaValueMax: 360 });
  const place = (degrees) => {
    dial.ariaValueNow = degrees;
    dial.style.setProperty("--angle", `${degrees}deg`);
  };
  const gesture = new NumberGesture(attribute, dial, place, actions);
  dial.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!dial.hasPointerCapture(pointerId)) return;
    const { x, y, width, height } = dial.getBoundingClientRect();
    gesture.move((Math.atan2(clientX - x - width / 2, y + height / 2 - clientY) * 180) / Math.PI);
  };
  dial.onpointerdown = (event) => {
    dial.setPointerCapture(event.pointerId);
    dial.onpointermove(event);
  };
  return { parts: [gesture.box, dial], show: (value) => gesture.show(value) };
}

function vector({ name, presets }, { commit }) {
  const strength = slider({ low: 0.1, high: 1, step: 0.1 }, `${name} strength`, (value) => strength.place(value));
  strength.place(1);
  const names = Object.keys(presets);
  const { group } = buttons(names, "presets", (preset) => {
    commit(strength.input.value < 1 ? `${preset}:${strength.input.value}` : preset);
  });
  for (const button of group.children) button.prepend(element("img", { alt: "" }));
  const measured = element("img", { className: "measured", alt: `${name}, as measured` });
  const show = (_, thumbnails) => {
    if (!thumbnails) return;
    measured.src = thumbnails.measured;
    names.forEach((preset, index) => (group.children[index].firstChild.src = thumbnails.presets[preset]));
  };
  return { parts: [measured, group, element("label", { className: "strength quiet" }, "Strength", strength.input)], show };
}

const KINDS = { continuous, binary, categorical, angle, vector };
