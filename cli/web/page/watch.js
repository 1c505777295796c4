import { address, call, repeat, sleep } from "./api.js";
import { drawChart, drawGauge } from "./chart.js";
import { html, instance, redraw, report, say, write } from "./dom.js";
import { beltMarks, itemMarks, play, Stage } from "./stage.js";
import { amount, describeEvent, driftOf, showVerdict, sign, timeOf, UNKNOWN } from "./words.js";

export function watch({ camera, status, signal }) {
  const page = instance("watch");
  const query = { camera: camera.name };
  const stage = new Stage(page.stage, "The camera's picture, with the belt's edges and the items", "short");
  play(stage, signal, {
    query,
    ms: 100,
    shown: (photo) => stage.results.replaceChildren(...beltMarks(photo, camera?.config), ...itemMarks(photo)),
  });

  async function refreshChart() {
    const seconds = Number(page.span.value);
    const history = await call("GET", "history", { ...query, seconds }).catch(() => null);
    drawChart(page.chart, camera?.config, history, seconds);
  }
  page.span.addEventListener("change", refreshChart);
  repeat(signal, 1000, refreshChart);

  function playClip(event) {
    page.unplayable.hidden = true;
    page.video.src = page.download.href = address("clip", { ...query, event: event.utc_ms });
    page.player.showModal();
  }
  page.video.addEventListener("error", () => (page.unplayable.hidden = false));
  page.close.addEventListener("click", () => page.player.close());
  page.player.addEventListener("close", () => page.video.pause());

  function eventRow(event) {
    const [tone, title] = describeEvent(event);
    const time = timeOf(event.utc_ms);
    const row = html("li", { "data-tone": tone }, sign(tone), html("span", {}, title));
    if (event.clip) {
      const button = row.appendChild(html("button", { "aria-label": `Play the clip of ${time}` }, "Clip"));
      button.addEventListener("click", () => playClip(event));
    }
    row.append(html("time", {}, time));
    return row;
  }
  repeat(signal, 1000, async () => {
    const events = (await call("GET", "events", query)).reverse();
    redraw(page.events, events, () => events.map(eventRow));
    page.quiet.hidden = events.length > 0;
  });

  page.reset.addEventListener("click", () =>
    report(page.message, "Resetting…", async () => {
      await call("POST", "reset", query);
      await sleep(2000);
      if (camera?.record.alarm?.latched) throw new Error("The trip holds while the belt is at the trip level.");
    }),
  );

  let classes = [];
  function update(now) {
    camera = now;
    const { belt = {}, alarm, counts } = camera?.record ?? {};
    showVerdict(page.verdict, camera);
    page.reset.hidden = !(alarm?.latched && status.allow_reset);
    if (page.reset.hidden) say(page.message);
    write(page.drift, driftOf(camera));
    write(page.share, typeof belt.drift_mm === "number" ? `${amount(Math.abs(belt.drift_percent), 1, "%")} of the width` : "");
    drawGauge(page.gauge, camera?.config, belt.drift_percent ?? null);
    write(page.width, belt.width_mm ? amount(belt.width_mm, 0, " mm") : amount(belt.width_percent, 1, "%"));
    write(page.skew, amount(belt.skew_deg, 1, "°"));
    write(page.speed, amount(belt.speed_mm_s && Math.abs(belt.speed_mm_s) / 1000, 2, " m/s"));
    if (camera) classes = Object.keys(counts ?? {});
    const rows = classes.map((name) => [name, counts?.[name].toLocaleString() ?? UNKNOWN]);
    redraw(page.counts, rows, () => rows.map(([name, count]) => html("div", {}, html("dt", {}, name), html("dd", {}, count))));
    page.untaught.hidden = rows.length > 0 || Boolean(camera?.config?.model);
    if (camera) return;
    stage.cover("No live picture");
    drawChart(page.chart, null);
    page.quiet.hidden = true;
  }
  return { root: page.root, update };
}
