// Drift against the alarm levels: now, and over time. All values are in percent of the belt's width.
import { redraw, set, svg } from "./dom.js";
import { clamp } from "./geometry.js";
import { amount } from "./words.js";

const SIDES = [
  ["left", -1],
  ["right", 1],
];

const reachOf = (levels) => 1.3 * Math.max(levels.left.trip, levels.right.trip);

function inUnits(percent, config) {
  const mm = (percent * config.width_mm) / 100;
  return config.width_mm ? amount(mm, 0, " mm") : `${Number(percent.toFixed(1))}%`;
}

// Each zone as its tone, and where it starts and ends.
function zones(levels, reach) {
  return SIDES.flatMap(([side, sign]) => [
    ["warning", sign * levels[side].warning, sign * levels[side].trip],
    ["trip", sign * levels[side].trip, sign * reach],
  ]);
}

export function drawGauge(node, config, drift) {
  redraw(node, [config?.levels, drift], () => {
    if (!config) return [];
    const { levels } = config;
    const reach = reachOf(levels);
    const x = (value) => `${50 + (50 * clamp(value, -reach, reach)) / reach}%`;
    const band = ([tone, from, to]) =>
      svg("rect", { "data-tone": tone, x: x(Math.min(from, to)), width: `${(50 * Math.abs(to - from)) / reach}%`, y: 6, height: 16 });
    const tick = (value, more) => svg("line", { x1: x(value), x2: x(value), y1: 6, y2: 22, ...more });
    const label = (text, at, anchor) => svg("text", { x: at, y: 40, "text-anchor": anchor }, text);
    return [
      ...[["unknown", -reach, reach], ...zones(levels, reach)].map(band),
      ...[["unknown", 0], ...zones(levels, reach)].map(([tone, from]) => tick(from, { "data-tone": tone })),
      label("left", 0, "start"),
      label("0", "50%", "middle"),
      label("right", "100%", "end"),
      ...(drift === null ? [] : [tick(drift, { class: "needle", y1: 2, y2: 26 })]),
    ];
  });
}

// Unbroken runs of seconds, so that time without a measurement stays a gap.
function runsOf(spans) {
  const runs = [];
  for (const span of spans.filter(([, least]) => least !== null)) {
    if (span[0] !== runs.at(-1)?.at(-1)[0] + 1) runs.push([]);
    runs.at(-1).push(span);
  }
  return runs;
}

export function drawChart(node, config, history, seconds) {
  const { width, height } = node.getBoundingClientRect();
  if (!config || !history) {
    set(node, { "aria-label": "The drift is unknown" });
    return node.replaceChildren(svg("text", { x: "50%", y: "50%", "text-anchor": "middle" }, "Unknown"));
  }
  const spans = history.drift_percent;
  const largest = Math.max(0, ...spans.flatMap(([, least, most]) => [-least, most ?? 0]));
  const reach = Math.max(reachOf(config.levels), 1.05 * largest);
  const [left, right, bottom] = [42, width - 118, height - 20];
  const x = (second) => right - ((right - left) * clamp(history.now - second, 0, seconds)) / seconds;
  const y = (value) => (bottom * (1 - value / reach)) / 2;
  const text = (words, at, level, more) => svg("text", { x: at, y: level, "dominant-baseline": "central", ...more }, words);
  const rule = (value, more) => svg("line", { x1: left, x2: right, y1: y(value), y2: y(value), ...more });

  // Levels may lie close together, and their names must not.
  const nameHeight = (tone, from) => y(0) - Math.sign(from) * Math.max(Math.abs(y(from) - y(0)), tone === "trip" ? 24 : 9);
  const levels = zones(config.levels, reach).flatMap(([tone, from, to]) => [
    svg("rect", { "data-tone": tone, x: left, width: right - left, y: Math.min(y(from), y(to)), height: Math.abs(y(to) - y(from)) }),
    rule(from, { "data-tone": tone }),
    text(`${tone} ${inUnits(Math.abs(from), config)}`, right + 8, nameHeight(tone, from), { "data-tone": tone }),
  ]);
  const ago = (back) => (seconds > 60 ? `${back / 60} min ago` : `${back} s ago`);
  const band = (run) =>
    [...run.map(([at, least]) => [x(at), y(least)]), ...run.map(([at, , most]) => [x(at), y(most)]).reverse()].join(" ");
  set(node, { "aria-label": `Drift over time. The largest was ${inUnits(largest, config)}.` });
  node.replaceChildren(
    ...levels,
    rule(0),
    text("right", left - 8, 8, { "text-anchor": "end" }),
    text("0", left - 8, y(0), { "text-anchor": "end" }),
    text("left", left - 8, bottom - 8, { "text-anchor": "end" }),
    text(ago(seconds), left, height - 7),
    text(ago(seconds / 2), (left + right) / 2, height - 7, { "text-anchor": "middle" }),
    text("now", right, height - 7, { "text-anchor": "end" }),
    ...runsOf(spans).map((run) => svg("polygon", { class: "trace", points: band(run) })),
  );
}
