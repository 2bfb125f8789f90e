// The large picture, and its comparison with the unedited one.

import { byId } from "./dom.js";

const MARGIN = 0.12; // of the subject's frame, when the view closes in on it
const FEATHER = 0.12;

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
    const preview = await createImageBitmap(blob);
    this.#replace({ preview: this.#frame ? feathered(preview) : preview });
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

/** A preview is not blended into its photo as the full picture is. Fading its edges hides the seam. */
function feathered(bitmap) {
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  context.globalCompositeOperation = "destination-in";
  for (const end of [[width, 0], [0, height]]) {
    const fade = context.createLinearGradient(0, 0, ...end);
    for (const [at, alpha] of [[0, 0], [FEATHER, 1], [1 - FEATHER, 1], [1, 0]]) fade.addColorStop(at, `rgb(0 0 0 / ${alpha})`);
    context.fillStyle = fade;
    context.fillRect(0, 0, width, height);
  }
  return context.canvas.transferToImageBitmap();
}

function span(corners, axis, margin, limit) {
  const places = corners.map((corner) => corner[axis]);
  const [low, high] = [Math.min(...places), Math.max(...places)];
  return [Math.max(low - margin * (high - low), 0), Math.min(high + margin * (high - low), limit)];
}
