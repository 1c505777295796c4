#pragma once

namespace beltvision::cli::regression {

inline constexpr const char* kPageStyle = R"css(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1c2330; --quiet: #5b6575; --rule: #dfe3e9;
  --link: #1660b8; --baseline: #93c2f0; --now: #c2500a; --note: #fff6dd; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --card: #1e232b; --ink: #e6e9ee; --quiet: #9ba5b4; --rule: #343b47;
    --link: #7fb5f5; --baseline: #38699e; --now: #ffa257; --note: #3a3320; }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
main { max-width: 1160px; margin: auto; padding: 16px; }
h1 { font-size: 24px; margin: 12px 0 0; }
h2 { font-size: 18px; display: inline; overflow-wrap: anywhere; }
h3 { font-size: 16px; margin: 28px 0 6px; }
h4 { font-size: 15px; margin: 14px 0 6px; overflow-wrap: anywhere; }
p { margin: 8px 0; overflow-wrap: anywhere; }
a { color: var(--link); }
.quiet { color: var(--quiet); }
.card, details { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; padding: 12px 18px; margin: 16px 0; }
summary { cursor: pointer; }
summary .badge { margin: 0 10px 0 2px; vertical-align: 2px; }
.note { background: var(--note); border-radius: 4px; padding: 6px 10px; }
.good { --colour: #1d7a3e; } .bad { --colour: #cf2a2a; } .warning { --colour: #e8a800; } .blind { --colour: #6b7482; }
.baseline { --colour: var(--baseline); } .now { --colour: var(--now); } .only, .change { --colour: var(--link); }
.badge { background: var(--colour); color: #fff; border-radius: 4px; padding: 2px 8px; font-size: 13px; white-space: nowrap; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: 5px 16px 5px 0; }
th { color: var(--quiet); font-weight: 500; white-space: nowrap; }
tr + tr td { border-top: 1px solid var(--rule); }
td:first-child { width: 22%; white-space: nowrap; }
.exhibit td { width: 26%; }
td { overflow-wrap: anywhere; }
#overview td:first-child { width: 1%; }
#overview td:nth-child(2) { width: 28%; }
figure { margin: 0; }
svg { display: block; width: 100%; }
.chart { margin-top: 18px; }

.chart figcaption { display: flex; flex-wrap: wrap; gap: 2px 20px; font-size: 14px; }
.chart figcaption > :first-child { margin-right: auto; }
.chart text { fill: var(--quiet); font-size: 12px; }
i.line, i.band { display: inline-block; width: 20px; height: 2px; margin-right: 6px; vertical-align: middle; background: var(--colour); }
i.baseline, i.band { height: 7px; }
.grid { stroke: var(--rule); } .zero { stroke: var(--quiet); }
path.line { fill: none; stroke: var(--colour); stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round; }
path.baseline { stroke-width: 6; }
path.band { fill: var(--colour); }
.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); gap: 12px; }
.panels svg { background: #23272e; border-radius: 4px; max-height: 70vh; }
.panels figcaption { font-size: 14px; margin: 4px 0 8px; }
polygon { fill: transparent; stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.edge { stroke: #27e0ff; } .item { stroke: #14c83c; stroke-width: 1.4; } .marked { stroke: #ff2d2d; stroke-width: 2.5; }
.tile { stroke: #ffd21e; stroke-dasharray: 6 4; fill: #ffd21e30; }
.panels text { fill: #fff; stroke: #b00000; stroke-width: 0.3em; stroke-linejoin: round; paint-order: stroke; font-weight: 700; text-anchor: middle; }
@media (max-width: 640px) {
  .card, details { padding: 10px; }
  .chart text { font-size: 22px; }
  path.line { stroke-width: 3; } path.baseline { stroke-width: 10; }
  .wide td { white-space: nowrap; }
  #overview tr { display: block; padding: 6px 0; }
  #overview tr td { display: inline; border: 0; padding-right: 8px; }
  #overview td:last-child { display: block; }
}
)css";

}  // namespace beltvision::cli::regression
