// What the user marks on a frozen picture: boxes around items, and finds that are wrong.
import { Box } from "./box.js";
import { set } from "./dom.js";
import { distance, plus } from "./geometry.js";
import { line, mark, outline, trace } from "./stage.js";

const USUAL_SHAPE = 0.65;
const LEAST_DRAG = 10;  // on the screen

export class Sketch {
  #stage;
  #plane;
  #changed;
  #boxes = [];
  #finds;
  selected = null;

  constructor(stage, plane, found, changed) {
    [this.#stage, this.#plane, this.#changed] = [stage, plane, changed];
    this.#finds = found.map((item, i) => {
      const node = set(mark("item", outline(item.image)), {
        role: "button",
        tabindex: 0,
        "aria-pressed": false,
        "aria-label": `Cross out find ${i + 1}, ${item.class}`,
      });
      node.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        this.#toggle(this.#finds[i]);
      });
      return { item, node, wrong: false };
    });
    stage.tools.replaceChildren(...this.#finds.map(({ node }) => node));
  }

  get boxes() {
    return this.#boxes.map((box) => box.corners);
  }

  get wrong() {
    return this.#finds.filter((find) => find.wrong).map(({ item }) => ({ class: item.class, corners: item.image }));
  }

  // A drag draws a box, and a click crosses out the find under it.
  press(event) {
    const stage = this.#stage;
    const start = stage.pointAt(event);
    const shape = this.#shape();
    let box = null;
    const move = (point) => {
      const ends = [start, point].map(this.#plane.toBelt);
      if (ends.includes(null) || distance(start, point) < LEAST_DRAG * stage.pixel) return;
      if (box) box.stretch(ends, shape);
      else box = this.#add(ends);
    };
    stage.follow(event, move, () => {
      const hit = this.#finds.find(({ node }) => node.firstChild.isPointInFill(new DOMPoint(...start)));
      if (box) box.focus();
      else if (hit) this.#toggle(hit);
    });
  }

  addInMiddle() {
    const centre = [0.5, this.#plane.length / 2];
    this.#add([plus(centre, [-0.06, 0]), plus(centre, [0.06, 0])]).focus();
  }

  removeSelected() {
    this.selected?.node.remove();
    this.#boxes = this.#boxes.filter((box) => box !== this.selected);
    this.#select(this.#boxes.at(-1) ?? null);
  }

  #shape() {
    return this.#boxes.at(-1)?.shape ?? USUAL_SHAPE;
  }

  #add(ends) {
    const box = new Box(this.#stage, this.#plane, ends, this.#shape());
    this.#stage.tools.append(box.node);
    box.node.firstChild.addEventListener("focus", () => this.#select(box));
    this.#boxes.push(box);
    this.#select(box);
    return box;
  }

  #select(box) {
    this.selected = box;
    for (const each of this.#boxes) each.select(each === box);
    this.#changed();
  }

  #toggle(find) {
    const [a, b, c, d] = find.item.image;
    find.wrong = !find.wrong;
    set(find.node, { class: `mark ${find.wrong ? "wrong" : "item"}`, "aria-pressed": find.wrong });
    trace(find.node, outline(find.item.image) + (find.wrong ? line(a, c) + line(b, d) : ""));
    this.#changed();
  }
}
