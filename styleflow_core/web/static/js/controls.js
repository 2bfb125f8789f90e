// A control for each kind of attribute. Each gives its parts, and `show(value, asked, thumbnails)`.
// `value` is as measured, or undefined where any will do. `asked` is what the attribute was last set to.

import { element } from "./dom.js";
import { NumberGesture } from "./gestures.js";
import { scaleOf } from "./scales.js";

/**
 * `commit` is called with a change, such as "name=1", and `drag` with a place between two. Both also get the
 * attribute's name, and whether this revises its last change. `approach` gets the changes that a drag is about to need.
 */
export function makeControls(attributes, container, { drag, commit, approach }) {
  const controls = attributes.map((attribute) => {
    const { name, kind, unit = kind === "angle" ? "degrees" : "", description } = attribute;
    const change = (value = null) => (value === null ? null : `${name}=${value}`);
    const { parts, show } = KINDS[kind](attribute, {
      drag: ({ first, second, share }, revising) => drag({ first: change(first), second: change(second), share }, name, revising),
      commit: (value, revising) => commit(change(value), name, revising),
      approach: approach && ((values) => approach(values.map(change))),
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
  return { parts: [group, parts[1]], show: (value) => [show(value), value === undefined && press()] };
}

function categorical({ name, choices, swatches }, { drag, commit }) {
  const { group, press } = buttons(choices, "choices", (choice) => [press(choice), commit(choice)]);
  if (!swatches[choices[0]]) return { parts: [element("span"), group], show: press };
  choices.forEach((choice, index) => {
    group.children[index].prepend(element("span", { className: "swatch" }));
    group.children[index].style.setProperty("--swatch", swatches[choice]);
  });
  const picker = element("input", { type: "color", ariaLabel: `exact ${name}` });
  const label = element("label", { className: "picker quiet" }, "Exact", picker);
  picker.oninput = () => drag({ first: picker.value });
  picker.onchange = () => commit(picker.value);
  const show = (value, asked) => {
    const isExact = /^#[0-9a-f]{6}$/i.test(asked);
    press(isExact ? null : value);
    label.classList.toggle("chosen", isExact);
    picker.value = isExact ? asked : swatches[value ?? choices[0]];
  };
  return { parts: [label, group], show };
}

function angle(attribute, actions) {
  const dial = element("div", { className: "dial", role: "slider", tabIndex: 0, ariaLabel: attribute.name });
  Object.assign(dial, { ariaValueMin: 0, ariaValueMax: 360 });
  for (const degrees of [0, 90, 180, 270]) {
    dial.append(element("span", { className: "mark", ariaHidden: true }, `${degrees}°`));
    dial.lastChild.style.setProperty("--at", `${degrees}deg`);
  }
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
  // Firefox leaves an element where it is if any of it is in view.
  dial.onfocus = () => dial.matches(":focus-visible") && dial.scrollIntoView({ block: "nearest" });
  dial.onpointerdown = (event) => {
    dial.setPointerCapture(event.pointerId);
    dial.onpointermove(event);
  };
  const legend = element("p", { className: "quiet" }, attribute.description);
  return { parts: [gesture.box, dial, legend], show: (value) => gesture.show(value) };
}

/** The strength is that of the preset that was applied last, and otherwise that of the next. */
function vector({ name, presets }, { drag, commit }) {
  let applied;
  let level = 1;
  const at = (preset, share) => (share < 1 ? `${preset}:${share}` : preset);
  const strength = continuous({ name: `${name} strength`, low: 0, high: 1, tolerance: 0.05 }, {
    drag: ({ first, second, share }) => applied && drag({ first: at(applied, first ?? level), second: at(applied, second), share }, true),
    commit: (share) => (applied ? commit(at(applied, share), true) : strength.show((level = share))),
  });
  const names = Object.keys(presets);
  const { group, press } = buttons(names, "presets", (preset) => commit(at(preset, level || 1), preset === applied));
  for (const button of group.children) button.prepend(element("img", { alt: "" }));
  const measured = element("img", { className: "measured", alt: `${name}, as measured` });
  const show = (_, asked, thumbnails) => {
    const [preset, share = 1] = asked?.split(":") ?? [];
    const before = applied;
    press((applied = names.find((each) => each === preset)));
    if (applied || before) level = applied ? Number(share) : 1;
    strength.show(level);
    if (!thumbnails) return;
    measured.src = thumbnails.measured;
    names.forEach((each, index) => (group.children[index].firstChild.src = thumbnails.presets[each]));
  };
  strength.show(level);
  const row = element("div", { className: "strength quiet" }, "Strength", ...strength.parts.toReversed());
  return { parts: [measured, group, row], show };
}

const KINDS = { continuous, binary, categorical, angle, vector };
