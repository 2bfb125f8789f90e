// The large picture, and its comparison with the unedited one.

import { byId } from "./dom.js";

const MARGIN = 0.12; // of the subject's frame, when the view closes in on it

export class Stage {
  #canvas = byId("canvas");
  #layers = {};
  #frame = null;

  constructor() {
    for (const button of [byId("compare"), byId("whole")]) {
      button.onclick = () => {
        button.ariaPressed = !isPressed(button);
        this.#draw();
      };
    }
    byId("split").oninput = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** `frame` is where previews lie within a photo, and null for a generated picture. */
  async open(blob, frame) {
    const before = await createImageBitmap(blob);
    for (const layer of Object.values(this.#layers)) layer?.close();
    this.#layers = { before };
    this.#frame = frame;
    byId("whole").hidden = !frame;
    byId("picture").hidden = false;
    byId("empty").hidden = true;
    this.#draw();
  }

  async showPreview(blob) {
    this.#replace({ preview: await createImageBitmap(blob) });
  }

  async showFull(blob) {
    this.#replace({ after: await createImageBitmap(blob), preview: null });
  }

  #replace(layers) {
    for (const name in layers) this.#layers[name]?.close();
    Object.assign(this.#layers, layers);
    this.#draw();
  }

  #draw() {
    const { before, after = before, preview } = this.#layers;
    if (!before) return;
    const { width, height } = before;
    const shares = this.#frame ?? [[0, 0], [1, 0], [1, 1], [0, 1]];
    const corners = shares.map(([x, y]) => [x * width, y * height]);
    const margin = isPressed(byId("whole")) ? Infinity : MARGIN;
    const [[left, right], [top, bottom]] = [width, height].map((limit, axis) => span(corners, axis, margin, limit));
    const [canvas, split, comparing] = [this.#canvas, byId("split").value / 100, isPressed(byId("compare"))];
    byId("picture").style.setProperty("--shape", (right - left) / (bottom - top));
    byId("picture").style.setProperty("--split", `${100 * split}%`);
    byId("comparison").hidden = !comparing;
    canvas.dataset.showing = preview ? "preview" : "full";
    canvas.width = canvas.clientWidth * devicePixelRatio; // which also resets the context
    canvas.height = canvas.clientHeight * devicePixelRatio;

    const context = canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.scale(canvas.width / (right - left), canvas.height / (bottom - top));
    context.translate(-left, -top);
    context.drawImage(after, 0, 0);
    if (preview) {
      const [[x, y], [rightX, rightY], , [downX, downY]] = corners;
      context.save();
      context.transform(rightX - x, rightY - y, downX - x, downY - y, x, y);
      context.drawImage(preview, 0, 0, 1, 1);
      context.restore();
    }
    if (comparing) {
      context.rect(left, 0, split * (right - left), height);
      context.clip();
      context.drawImage(before, 0, 0);
    }
  }
}

const isPressed = (button) => button.ariaPressed === "true";

function span(corners, axis, margin, limit) {
  const places = corners.map((corner) => corner[axis]);
  const [low, high] = [Math.min(...places), Math.max(...places)];
  return [Math.max(low - margin * (high - low), 0), Math.min(high + margin * (high - low), limit)];
}
