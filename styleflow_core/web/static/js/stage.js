// The large picture: its comparison with the unedited one, its zoom, and the marks on its subjects.

import { byId, isPressed } from "./dom.js";
import { feathered, protectedPart } from "./layers.js";
import { Lens } from "./lens.js";
import { Marks } from "./marks.js";

const WHOLE_FRAME = [[0, 0], [1, 0], [1, 1], [0, 1]];
const PROTECTED_TINT = "rgb(255 60 90 / .35)";
const PAN_KEYS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };
const CLICK_PIXELS = 4;

export class Stage {
  #canvas = byId("canvas");
  #lens = new Lens(() => [byId("viewport").clientWidth, byId("viewport").clientHeight].map((side) => side * devicePixelRatio));
  #layers = {};
  #sources = {};
  #strokes = [];
  #wetStrokes = null;
  #marks;

  constructor({ onZoom, onSubject }) {
    const lens = this.#lens;
    const looking = (change) => (event) => {
      const wasZoomed = lens.isZoomed;
      change(event);
      this.#draw();
      if (lens.isZoomed && !wasZoomed) onZoom();
    };
    this.#marks = new Marks(onSubject);
    byId("compare").onclick = looking(({ target }) => (target.ariaPressed = !isPressed(target)));
    byId("whole").onclick = looking(({ target }) => [(lens.whole = !isPressed(target)), lens.fit()]);
    byId("zoom").onclick = looking(() => (lens.isZoomed ? lens.fit() : lens.showFullSize()));
    byId("picture").onwheel = looking((event) => {
      event.preventDefault();
      lens.magnify(2 ** (-event.deltaY / 400), this.placeOf(event).map((share, axis) => share * lens.size[axis]));
    });
    this.#canvas.onkeydown = looking((event) => event.key in PAN_KEYS && [event.preventDefault(), lens.pan(PAN_KEYS[event.key])]);
    this.#listenForPresses();
    byId("split").oninput = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(byId("viewport"));
  }

  get isZoomed() {
    return this.#lens.isZoomed;
  }

  async open(before, { size, frame, frames }) {
    await this.showFull(before, before, () => {
      Object.assign(this.#lens, { size, frame, whole: frames.length > 1 }).fit();
      this.#strokes = [];
    });
    byId("whole").hidden = !frame;
    byId("picture").hidden = false;
    byId("empty").hidden = true;
  }

  describe({ frame, frames }, { strokes, subject }, noun) {
    this.#lens.frame = frame;
    this.#strokes = strokes;
    this.#marks.show(frames, subject, noun);
    this.#draw();
  }

  /** Strokes that are not in the history yet, or null while the brush is put away. */
  showBrush(strokes) {
    this.#wetStrokes = strokes;
    this.#draw();
  }

  async showPreview(blob) {
    const preview = await createImageBitmap(blob);
    this.#replace({ preview: this.#lens.frame ? feathered(preview) : preview });
  }

  async showFull(before, after, atOnce = () => {}) {
    const layers = { preview: null };
    for (const [name, blob] of Object.entries({ before, after })) {
      if (blob !== this.#sources[name]) layers[name] = await createImageBitmap(blob);
    }
    this.#sources = { before, after };
    atOnce();
    this.#replace(layers);
  }

  /** Where the pointer is, as shares of the whole picture. */
  placeOf({ clientX, clientY }) {
    const { x, y, width, height } = this.#canvas.getBoundingClientRect();
    const { start, extent } = this.#lens.view;
    return [(clientX - x) / width, (clientY - y) / height].map((share, axis) => (start[axis] + share * extent[axis]) / this.#lens.size[axis]);
  }

  /** A length on the page, as a share of the picture's longer side. */
  shareOf(pixels) {
    return (pixels * devicePixelRatio) / this.#lens.view.scale / Math.max(...this.#lens.size);
  }

  /** A drag pans, and a click chooses a subject. */
  #listenForPresses() {
    const canvas = this.#canvas;
    let pressed, last;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pressed = last = event;
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      this.#lens.pan([last.clientX - event.clientX, last.clientY - event.clientY].map((length) => length * devicePixelRatio));
      last = event;
      this.#draw();
    };
    canvas.onclick = (event) => {
      if (Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < CLICK_PIXELS) this.#marks.chooseAt(this.placeOf(event));
    };
  }

  #replace(layers) {
    for (const name in layers) this.#layers[name]?.close();
    Object.assign(this.#layers, layers);
    this.#draw();
  }

  #draw() {
    const { before, after, preview } = this.#layers;
    const { size, frame, view } = this.#lens;
    if (!before || !view.scale) return;
    const { start, extent, scale } = view;
    const [comparing, split] = [isPressed(byId("compare")), byId("split").value / 100];
    this.#arrange(view, comparing, split);

    const context = this.#canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.setTransform(scale, 0, 0, scale, -start[0] * scale, -start[1] * scale);
    context.drawImage(after, 0, 0, ...size);
    context.save();
    if (preview) {
      const [[x, y], [rightX, rightY], , [downX, downY]] = (frame ?? WHOLE_FRAME).map(([x, y]) => [x * size[0], y * size[1]]);
      context.transform(rightX - x, rightY - y, downX - x, downY - y, x, y);
      context.drawImage(preview, 0, 0, 1, 1);
    }
    context.restore();
    const strokes = [...this.#strokes, ...(this.#wetStrokes ?? [])];
    if (strokes.length && (preview || this.#wetStrokes)) {
      const part = protectedPart(context, before, size, strokes, this.#wetStrokes ? PROTECTED_TINT : "transparent");
      context.drawImage(part, ...start, part.width / scale, part.height / scale);
    }
    if (comparing) {
      context.rect(start[0], 0, split * extent[0], size[1]);
      context.clip();
      context.drawImage(before, 0, 0, ...size);
    }
  }

  #arrange({ start, extent, scale }, comparing, split) {
    const [canvas, picture, { size, whole, isZoomed }] = [this.#canvas, byId("picture"), this.#lens];
    [canvas.width, canvas.height] = extent.map((length) => Math.max(Math.round(length * scale), 1)); // which also resets the context
    canvas.dataset.showing = this.#layers.preview ? "preview" : "full";
    canvas.tabIndex = isZoomed ? 0 : -1;
    picture.style.width = `${canvas.width / devicePixelRatio}px`;
    picture.style.height = `${canvas.height / devicePixelRatio}px`;
    picture.style.setProperty("--split", `${100 * split}%`);
    picture.classList.toggle("zoomed", isZoomed);
    byId("comparison").hidden = !comparing;
    byId("whole").ariaPressed = whole && !isZoomed;
    byId("zoom").ariaPressed = isZoomed;
    byId("scale").textContent = `${Math.round(100 * scale)}%`;
    this.#marks.place((place) => place.map((share, axis) => (share * size[axis] - start[axis]) / extent[axis]), isZoomed);
  }
}
