// Which part of the picture is in view, and how large. Lengths are in the picture's pixels.

const MARGIN = 0.12; // of the subject's frame, when the view closes in on it
const MOST_SCALE = 16;

export class Lens {
  /** `frame` is the subject's corners, as shares of `size`. Without `whole`, the view closes in on that. */
  size = [1, 1];
  frame = null;
  whole = true;
  #zoom = null; // a centre and a scale, in place of a view that fits

  /** `room` gives the screen's pixels that the picture may take. */
  constructor(room) {
    this.room = room;
  }

  get isZoomed() {
    return this.#zoom !== null;
  }

  /** Its start and extent along each axis, and the screen's pixels for one of the picture's. */
  get view() {
    const room = this.room();
    if (!this.#zoom) return this.#fitted(this.whole ? null : this.frame);
    const { centre, scale } = this.#zoom;
    const extent = this.size.map((side, axis) => Math.min(side, room[axis] / scale));
    const onScreenPixel = (length) => Math.floor(length * scale) / scale;
    const start = this.size.map((side, axis) => Math.min(Math.max(centre[axis] - extent[axis] / 2, 0), side - extent[axis]));
    return { start: start.map(onScreenPixel), extent: extent.map(onScreenPixel), scale };
  }

  fit() {
    this.#zoom = null;
  }

  showFullSize() {
    this.#zoom = { centre: centreOf(this.#fitted(this.frame)), scale: 1 };
  }

  /** The `fixed` point stays where it is on the screen. */
  magnify(factor, fixed) {
    const { view } = this;
    const scale = Math.min(view.scale * factor, Math.max(MOST_SCALE, view.scale));
    const centre = centreOf(view).map((place, axis) => fixed[axis] + ((place - fixed[axis]) * view.scale) / scale);
    const showsAll = factor < 1 && scale <= this.#fitted(null).scale;
    this.#zoom = showsAll ? null : { centre, scale };
    this.whole ||= showsAll;
  }

  /** By so many of the screen's pixels. */
  pan(shift) {
    if (!this.#zoom) return;
    const { centre, scale } = this.#zoom;
    const within = (place, axis) => {
      const half = Math.min(this.size[axis], this.room()[axis] / scale) / 2;
      return Math.min(Math.max(place, half), this.size[axis] - half);
    };
    this.#zoom.centre = centre.map((place, axis) => within(within(place, axis) + shift[axis] / scale, axis));
  }

  #fitted(frame) {
    const spans = this.size.map((side, axis) => {
      const places = frame?.map((corner) => corner[axis]) ?? [0, 1];
      const [low, high] = [Math.min(...places), Math.max(...places)];
      return [side * Math.max(low - MARGIN * (high - low), 0), side * Math.min(high + MARGIN * (high - low), 1)];
    });
    const extent = spans.map(([low, high]) => high - low);
    return { start: spans.map(([low]) => low), extent, scale: Math.min(...this.room().map((side, axis) => side / extent[axis])) };
  }
}

const centreOf = ({ start, extent }) => start.map((place, axis) => place + extent[axis] / 2);
