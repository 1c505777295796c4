// A box that the user draws. It is a rectangle on the belt, so in the picture it has the belt's perspective.
import { svg } from "./dom.js";
import { distance, dot, middle, minus, plus, times } from "./geometry.js";
import { mark, outline, place, trace } from "./stage.js";

const LEAST_SIDE = 0.004;  // of the belt's width

export class Box {
  #plane;
  #ends;
  #width;
  #body = mark("box");
  #grips = svg("g");
  #handles = [];
  node = svg("g", {}, this.#body, this.#grips);

  // The ends are the middles of its two short sides, on the belt. `shape` is its width over its length.
  constructor(stage, plane, ends, shape) {
    this.#plane = plane;
    this.stretch(ends, shape);
    const actions = (at, move) => ({
      at: () => plane.toPicture(at()),
      move: (point) => {
        const to = plane.toBelt(point);
        if (to) move(to);
        this.#draw();
      },
    });
    const shift = (by) => (this.#ends = this.#ends.map((end) => plus(end, by)));
    const centre = () => middle(...this.#ends);
    stage.movable(this.#body, "Box", actions(centre, (to) => shift(minus(to, centre()))));
    const add = (label, at, move) => {
      const handle = actions(at, move);
      this.#handles.push({ at: handle.at, node: this.#grips.appendChild(stage.handle(label, 7, handle)) });
    };
    for (const i of [0, 1]) {
      add(`End ${i + 1} of the box`, () => this.#ends[i], (to) => {
        if (distance(to, this.#ends[1 - i]) > LEAST_SIDE) this.#ends[i] = to;
      });
    }
    for (const [i, sign] of [1, -1].entries()) {
      const side = () => plus(centre(), this.#across((sign * this.#width) / 2));
      add(`Side ${i + 1} of the box`, side, (to) => {
        const growth = Math.max(dot(minus(to, side()), this.#across(sign)), LEAST_SIDE - this.#width);
        shift(this.#across((sign * growth) / 2));
        this.#width += growth;
      });
    }
    this.#draw();
  }

  get shape() {
    return this.#width / distance(...this.#ends);
  }

  // In the camera's pixels.
  get corners() {
    const [a, b] = this.#ends;
    const half = this.#across(this.#width / 2);
    return [minus(a, half), minus(b, half), plus(b, half), plus(a, half)].map(this.#plane.toPicture);
  }

  stretch(ends, shape) {
    if (distance(...ends) === 0) return;
    this.#ends = ends;
    this.#width = shape * distance(...ends);
    this.#draw();
  }

  select(selected) {
    this.#grips.style.display = selected ? "" : "none";
  }

  focus() {
    this.#body.focus();
  }

  #across(length) {
    const [x, y] = minus(this.#ends[1], this.#ends[0]);
    return times([-y, x], length / Math.hypot(x, y));
  }

  #draw() {
    trace(this.#body, outline(this.corners));
    for (const { node, at } of this.#handles) place(node, at());
  }
}
