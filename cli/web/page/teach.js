import { address, call } from "./api.js";
import { html, instance, linkTo, report, say, svg, write } from "./dom.js";
import { beltPlane, distance, middle } from "./geometry.js";
import { Sketch } from "./sketch.js";
import { beltMarks, itemMarks, mark, outline, play, Stage } from "./stage.js";
import { plural } from "./words.js";

function uncalibrated(camera) {
  const link = html("a", { class: "button primary", href: linkTo("calibrate", camera.name) }, "Calibrate");
  const text = html("p", {}, "Items are taught on the calibrated belt, so calibrate it first.");
  return { root: html("section", { class: "card narrow" }, text, link), update() {} };
}

// The lesson's picture around its first box.
function thumbnail(lesson, query, [width, height]) {
  const { corners } = [...lesson.items, ...lesson.wrong][0] ?? { corners: [[0, 0], [0, 0], [width, height]] };
  const side = 1.3 * distance(corners[0], corners[2]);
  const [x, y] = middle(corners[0], corners[2]);
  const href = address("lesson-picture", { ...query, lesson: lesson.lesson, at: Math.round(x + y) });
  return svg(
    "svg",
    { viewBox: `${x - side / 2} ${y - side / 2} ${side} ${side}`, "aria-hidden": true },
    svg("image", { "data-href": href, x: -0.5, y: -0.5, width, height }),
    ...lesson.items.map((item) => mark("box", outline(item.corners))),
    ...lesson.wrong.map((item) => mark("wrong", outline(item.corners))),
  );
}

// One at a time: a browser opens few connections, and whole pictures would keep the status waiting.
async function loadPictures(list) {
  for (const image of list.querySelectorAll("image")) {
    if (!image.isConnected) return;
    await new Promise((resolve) => {
      image.onload = image.onerror = resolve;
      image.setAttribute("href", image.dataset.href);
    });
  }
}

function summary({ items, wrong }) {
  const names = [...new Set(items.map((item) => item.class))].join(", ");
  return [items.length > 0 && `${items.length} × ${names}`, wrong.length > 0 && plural(wrong.length, "wrong find")]
    .filter(Boolean)
    .join("; ");
}

export function teach({ camera, signal }) {
  if (!camera.config) return uncalibrated(camera);
  const page = instance("teach");
  const query = { camera: camera.name };
  const nameField = page.form.elements.name;
  const stage = new Stage(page.stage, "The camera's picture, with the items that are found", "editable", "drawing");
  let { config } = camera;
  let photo = null;
  let sketch = null;
  let busy = false;

  function refresh() {
    const [boxes, wrong] = [sketch?.boxes.length ?? 0, sketch?.wrong.length ?? 0];
    page.whileLive.hidden = Boolean(sketch);
    page.whileFrozen.hidden = page.add.hidden = page.remove.hidden = !sketch;
    page.remove.disabled = !sketch?.selected;
    page.freeze.classList.toggle("primary", !sketch);
    page.freeze.setAttribute("aria-disabled", busy || !photo);
    write(page.freeze, sketch ? "Back to live" : "Freeze");
    write(page.teach, boxes === 0 && wrong > 0 ? `Teach against ${wrong === 1 ? "it" : "them"}` : "Teach");
    page.teach.setAttribute("aria-disabled", busy || boxes + wrong === 0);
    page.stage.inert = busy && Boolean(sketch);
  }

  play(stage, signal, {
    query: { ...query, full: 1 },
    ms: 200,
    wanted: () => !sketch,
    shown(next) {
      photo = next;
      refresh();
      stage.tag("Live");
      stage.results.replaceChildren(...beltMarks(photo, config), ...itemMarks(photo));
      write(page.found, config.model ? `${plural(photo.record.items?.length ?? 0, "item")} found` : "");
    },
  });

  // It is the very picture on the screen that is frozen, so a click hits what the user saw.
  function freeze() {
    if (!photo || busy) return;
    sketch = new Sketch(stage, beltPlane(config, photo.size), photo.record.items ?? [], refresh);
    stage.results.replaceChildren(...beltMarks(photo, config));
    stage.tag("Frozen");
    say(page.message);
    refresh();
    call("POST", "freeze", query, { picture: photo.picture }).catch((error) => {
      thaw();
      say(page.message, error.message, "bad");
    });
  }

  function thaw() {
    sketch = photo = null;
    stage.tools.replaceChildren();
    refresh();
  }

  function lessonRow(lesson) {
    const button = html("button", { "aria-label": `Remove lesson ${lesson.lesson}` }, "Remove");
    button.addEventListener("click", () => {
      if (busy || !confirm(`Delete this lesson (${summary(lesson)}), and learn again without it?`)) return;
      change("Learning again…", async () => {
        await call("DELETE", "lessons", { ...query, lesson: lesson.lesson });
        return "The lesson was removed.";
      });
    });
    return html("li", {}, thumbnail(lesson, query, config.image_size), html("span", {}, summary(lesson)), button);
  }

  async function listLessons() {
    const { lessons, folder, in_use, other_model } = await call("GET", "lessons", query);
    const names = [...new Set(lessons.flatMap((lesson) => lesson.items.map((item) => item.class)))];
    page.lessons.replaceChildren(...lessons.map(lessonRow).reverse());
    loadPictures(page.lessons);
    page.classes.replaceChildren(...names.map((value) => html("option", { value })));
    nameField.value ||= names.at(-1) ?? "";
    page.next.hidden = !in_use;
    const kept = lessons.length > 0 ? `They are kept in ${folder}/, as YOLO-OBB.` : "None yet.";
    write(page.kept, other_model ? `${other_model} was not taught here. Teaching puts a new model in its place.` : kept);
  }
  const showLessons = () => listLessons().catch((error) => write(page.kept, error.message));

  async function change(doing, work) {
    busy = true;
    refresh();
    await report(page.message, doing, work);
    busy = false;
    refresh();
    showLessons();
  }

  page.form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (busy) return;
    const name = nameField.value.trim();
    const items = sketch?.boxes.map((corners) => ({ class: name, corners })) ?? [];
    const wrong = sketch?.wrong ?? [];
    if (items.length + wrong.length === 0) return say(page.message, "Drag along an item in the picture first.", "bad");
    if (items.length > 0 && !name) {
      nameField.focus();
      return say(page.message, "Give the item a name.", "bad");
    }
    change("Learning. This takes some seconds…", async () => {
      await call("POST", "lessons", query, { picture: photo.picture, items, wrong });
      thaw();
      return "Taught. If an item is missed, freeze and draw a box around it too.";
    });
  });
  stage.svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (!sketch) freeze();
    sketch?.press(event);
  });
  page.stage.addEventListener("keydown", (event) => {
    if (event.key === "Delete" || event.key === "Backspace") sketch?.removeSelected();
  });
  page.freeze.addEventListener("click", () => busy || (sketch ? thaw() : freeze()));
  page.add.addEventListener("click", () => sketch.addInMiddle());
  page.remove.addEventListener("click", () => sketch.removeSelected());
  page.next.href = linkTo("watch", camera.name);

  refresh();
  showLessons();
  return {
    root: page.root,
    update(now) {
      config = now?.config ?? config;
      if (sketch || (now && now.record.belt.state !== "no-video")) return;
      photo = null;
      refresh();
      stage.cover(now?.problem ?? "No live picture");
      write(page.found, "");
    },
  };
}
