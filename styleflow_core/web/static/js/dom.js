// Elements are built from nodes and strings, never from markup, so any name shows as plain text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const isPressed = (button) => button.ariaPressed === "true";

export const options = (names) => names.map((name) => new Option(name));

export function showBlob(image, blob) {
  const address = URL.createObjectURL(blob);
  image.src = address;
  return image.decode().finally(() => URL.revokeObjectURL(address));
}

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    return action();
  };
}

export function onFile(input, action) {
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (file) action(file);
  };
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
