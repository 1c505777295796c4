// Every camera at a glance.
import { html, instance, linkTo, write } from "./dom.js";
import { beltMarks, itemMarks, play, Stage } from "./stage.js";
import { driftOf, showVerdict } from "./words.js";

// A browser opens six connections to a server, and one must stay free for the status.
const AT_ONCE = 3;

export function overview({ status, signal }) {
  let underWay = 0;
  const queue = [];
  async function inTurn(work) {
    if (underWay === AT_ONCE) await new Promise((resolve) => queue.push(resolve));
    else ++underWay;
    try {
      return await work();
    } finally {
      if (queue.length > 0) queue.shift()();
      else --underWay;
    }
  }

  const tiles = status.cameras.map(({ name }) => {
    const tile = instance("tile");
    const stage = new Stage(tile.stage, "The camera's picture");
    let camera = null;
    let inSight = false;
    tile.root.href = linkTo("watch", name);
    write(tile.name, name);
    new IntersectionObserver((entries) => (inSight = entries.at(-1).isIntersecting)).observe(tile.root);
    play(stage, signal, {
      query: { camera: name },
      ms: 1000,
      inTurn,
      possible: () => inSight && camera?.record.belt.state !== "no-video",
      shown: (photo) => stage.results.replaceChildren(...beltMarks(photo, camera?.config), ...itemMarks(photo)),
    });
    return {
      root: tile.root,
      update(now) {
        camera = now?.cameras.find((each) => each.name === name) ?? null;
        write(tile.drift, driftOf(camera));
        showVerdict(tile.verdict, camera);
        if (!camera || camera.record.belt.state === "no-video") stage.cover("No live picture");
      },
    };
  });
  return {
    root: html("div", { class: "tiles" }, ...tiles.map((tile) => tile.root)),
    update: (_, now) => tiles.forEach((tile) => tile.update(now)),
  };
}
