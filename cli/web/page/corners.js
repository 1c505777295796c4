// The four corners on a stage: far left, far right, near right, near left.
import { clamp, cross, middle, minus, plus, times } from "./geometry.js";
import { line, mark, place, trace } from "./stage.js";

const NAMES = ["Far left corner", "Far right corner", "Near right corner", "Near left corner"];
// The corners of each end, each with the one at the other end of its edge.
const ENDS = { far: [[0, 3], [1, 2]], near: [[3, 0], [2, 1]] };

export class Corners {
  points = null;
  #stage;
  #changed;
  #edges = mark("edge");
  #ends = mark("guide");
  #handles = [];

  // `changed` is told whether an end was slid along the belt.
  constructor(stage, changed) {
    this.#stage = stage;
    this.#changed = changed;
    const add = (label, look, at, move) => {
      const end = () => stage.fit(this.points);
      this.#handles.push({ at, node: stage.handle(label, look, { at, move, end }) });
    };
    NAMES.forEach((name, i) => add(name, 12, () => this.points[i], (to) => this.#move([[i, to]])));
    for (const [name, pairs] of Object.entries(ENDS)) {
      const at = () => middle(...pairs.map(([i]) => this.points[i]));
      add(`The ${name} end`, name, at, (to) => this.#slide(pairs, to));
    }
  }

  set(points) {
    if (!this.points) this.#stage.tools.append(this.#ends, this.#edges, ...this.#handles.map(({ node }) => node));
    this.points = points;
    this.#stage.fit(points);
    this.#draw();
  }

  // Moves one end through a point, with each corner staying on its edge.
  #slide(pairs, to) {
    const [first, second] = pairs.map(([i]) => this.points[i]);
    const across = minus(second, first);
    const moves = pairs.map(([i, other]) => {
      const from = this.points[other];
      const along = minus(this.points[i], from);
      const share = cross(minus(to, from), across) / cross(along, across);
      return [i, plus(from, times(along, share)), share * Math.hypot(...along)];
    });
    const [[, a], [, b]] = moves;
    const keepsOrder = (b[0] - a[0]) * across[0] + (b[1] - a[1]) * across[1] > 0;
    if (keepsOrder && moves.every(([, , length]) => length > 16)) this.#move(moves, true);
  }

  #move(moves, slid = false) {
    const { size } = this.#stage;
    if (moves.some(([, point]) => point.some((value, i) => value !== clamp(value, -3 * size[i], 4 * size[i])))) return;
    this.points = [...this.points];
    for (const [i, point] of moves) this.points[i] = point;
    this.#draw();
    this.#changed(slid);
  }

  #draw() {
    const [a, b, c, d] = this.points;
    trace(this.#edges, line(a, d) + line(b, c));
    trace(this.#ends, line(a, b) + line(d, c));
    for (const { node, at } of this.#handles) place(node, at());
  }
}
