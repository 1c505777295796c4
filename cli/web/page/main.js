// Shows the view that the address names, and tells it how the cameras are, or that nobody knows.
import { call, repeat } from "./api.js";
import { calibrate } from "./calibrate.js";
import { linkTo, write } from "./dom.js";
import { overview } from "./overview.js";
import { teach } from "./teach.js";
import { watch } from "./watch.js";
import { timeOf } from "./words.js";

const VIEWS = { calibrate, teach, watch };
const LOST_MS = 3000;

const [all, title, tabs, lost] = ["all", "title", "tabs", "lost"].map((id) => document.getElementById(id));
let status = null;
let askedAt = Date.now();  // for the last answer
let shown = null;

function chosen() {
  if (location.hash.startsWith("#token=")) history.replaceState(null, "", location.pathname);
  const asked = new URLSearchParams(location.hash.slice(1));
  const { cameras } = status;
  const camera = cameras.length === 1 ? cameras[0] : cameras.find(({ name }) => name === asked.get("camera"));
  if (!camera) return { name: "all" };
  if (!status.allow_edit) return { name: "watch", camera };
  if (Object.hasOwn(VIEWS, asked.get("view"))) return { name: asked.get("view"), camera };
  const name = camera.config ? "watch" : "calibrate";
  history.replaceState(null, "", linkTo(name, camera.name));
  return { name, camera };
}

function route() {
  const { name, camera } = chosen();
  const key = JSON.stringify([name, camera?.name ?? status.cameras.map((each) => each.name), status.allow_reset]);
  all.hidden = !camera || status.cameras.length === 1;
  tabs.hidden = !camera || !status.allow_edit;
  if (key === shown?.key) return;
  shown?.life.abort();
  const life = new AbortController();
  const view = (camera ? VIEWS[name] : overview)({ camera, status, signal: life.signal });
  shown = { key, life, view, camera: camera?.name };
  document.querySelector("main").replaceChildren(view.root);
  write(title, camera?.name ?? "All cameras");
  document.title = `${title.textContent} · beltvision`;
  for (const tab of tabs.children) {
    tab.href = linkTo(tab.dataset.view, camera?.name);
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
  }
}

function update() {
  const live = Math.abs(Date.now() - askedAt) < LOST_MS;
  lost.hidden = live;
  if (!live) write(lost, `No connection to the server since ${timeOf(askedAt)}. Nothing here is live. Trying again…`);
  const now = live ? status : null;
  shown?.view.update(now?.cameras.find(({ name }) => name === shown.camera) ?? null, now);
}

async function poll() {
  const started = Date.now();
  const answer = await call("GET", "status");
  if (status && started < askedAt && askedAt < Date.now()) return;  // a later one has overtaken it
  [status, askedAt] = [answer, started];
  route();
  update();
}

repeat(new AbortController().signal, 250, poll);
setInterval(update, 500);
document.addEventListener("visibilitychange", update);
// A view starts from how things are now, also just after saving.
addEventListener("hashchange", () => poll().catch(() => {}));
