// A numbered button on each subject of a photo.

import { byId, element } from "./dom.js";

export class Marks {
  #list = byId("marks");
  #frames = [];

  constructor(choose) {
    this.choose = choose;
  }

  /** Each of the `frames` is four corners, as shares of the photo. */
  show(frames, chosen, noun) {
    if (JSON.stringify(frames) !== JSON.stringify(this.#frames)) {
      const mark = (_, index) => element("button", { ariaLabel: `${noun} ${index}`, onclick: () => this.choose(index) }, `${index}`);
      this.#list.replaceChildren(...frames.map(mark));
    }
    this.#frames = frames;
    [...this.#list.children].forEach((mark, index) => (mark.ariaPressed = index === chosen));
  }

  /** `inView` takes shares of the photo to shares of the view. A mark sits at the foot of its frame, off the subject. */
  place(inView, isZoomed) {
    this.#frames.forEach((frame, index) => {
      const foot = inView(mean(frame.slice(2)));
      const [left, top] = foot.map((share) => `${100 * share}%`);
      const mark = this.#list.children[index];
      mark.hidden = (isZoomed ? foot : inView(mean(frame))).some((share) => share < 0 || share > 1);
      mark.style.setProperty("--left", left);
      mark.style.setProperty("--top", top);
    });
  }

  /** Of the frames that hold this place, the one whose middle is nearest. */
  chooseAt([x, y]) {
    const distances = this.#frames.map(([[left, top], right, , below]) => {
      const local = new DOMMatrix([right[0] - left, right[1] - top, below[0] - left, below[1] - top, left, top]).inverse().transformPoint({ x, y });
      return Math.max(Math.abs(local.x - 0.5), Math.abs(local.y - 0.5));
    });
    const nearest = Math.min(...distances);
    if (nearest <= 0.5) this.choose(distances.indexOf(nearest));
  }
}

const mean = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
