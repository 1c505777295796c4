#include "tests/bench/bench.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "belt/scene/scene.hpp"

namespace beltvision::bench {
namespace {

constexpr std::string_view kColumns = "{:<58}{:>11}  {:<10}{:>11} {:>8}{:>9}{:>7}  {}\n";

std::string figure(double value) { return fmt::format("{:.{}f}", value, value < 100 ? 1 : 0); }

std::optional<bool> meets_target(const Row& row) {
  if (row.target.time > 0) return row.time <= row.target.time;
  if (row.target.ratio > 0 && row.peer) return row.peer->time / row.time >= row.target.ratio;
  return std::nullopt;
}

}  // namespace

void Table::start_section(std::string device) {
  device_ = std::move(device);
  fmt::print("\n");
  fmt::print(kColumns, device_, "µs", "peer", "its µs", "ratio", "target", "limit", "");
}

void Table::add(Row row) {
  const std::string target = row.target.time > 0    ? fmt::format("{}", row.target.time)
                             : row.target.ratio > 0 ? fmt::format("{}x", row.target.ratio)
                                                    : "";
  fmt::print(kColumns, row.workload, figure(row.time), row.peer ? row.peer->name : "",
             row.peer ? figure(row.peer->time) : "",
             row.peer ? fmt::format("{:.2f}", row.peer->time / row.time) : "", target,
             row.limit > 0 ? fmt::format("{}", row.limit) : "",
             (meets_target(row).value_or(true) ? "" : "MISSED ") + row.remark);
  std::fflush(stdout);
  rows_.emplace_back(device_, std::move(row));
}

std::string Table::json() const {
  using Json = nlohmann::ordered_json;
  const auto given = [](double value) { return value > 0 ? Json(value) : Json(); };
  Json rows = Json::array();
  for (const auto& [device, row] : rows_) {
    const std::optional<bool> met = meets_target(row);
    rows.push_back({{"device", device},
                    {"workload", row.workload},
                    {"us", row.time},
                    {"peer", row.peer ? Json(row.peer->name) : Json()},
                    {"peer_us", given(row.peer ? row.peer->time : 0)},
                    {"ratio", given(row.peer ? row.peer->time / row.time : 0)},
                    {"target_us", given(row.target.time)},
                    {"target_ratio", given(row.target.ratio)},
                    {"target_met", met ? Json(*met) : Json()},
                    {"limit_us", given(row.limit)},
                    {"remark", row.remark}});
  }
  return Json{{"schema", 1}, {"rows", rows}}.dump(2) + "\n";
}

std::vector<double> Bench::times_of(const std::vector<Call>& calls, int least_calls) const {
  constexpr double kRunMicroseconds = 50e3;
  struct Runner {
    const Call& call;
    int count, number = 0;
    std::array<double, 5> times{};
  };
  const auto run = [&](Runner& runner) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < runner.count; ++i) runner.call(runner.number++);
    device->wait();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
           runner.count;
  };
  std::vector<Runner> runners;
  for (const Call& call : calls) {
    Runner& runner = runners.emplace_back(Runner{call, least_calls});
    run(runner);
    while (run(runner) * runner.count < kRunMicroseconds) runner.count *= 2;
  }
  for (size_t round = 0; round < 5; ++round) {
    for (Runner& runner : runners) runner.times.at(round) = run(runner);
  }
  std::vector<double> medians;
  for (Runner& runner : runners) {
    std::ranges::sort(runner.times);
    medians.push_back(runner.times[2]);
  }
  return medians;
}

Row Bench::race(std::string workload, const Call& ours, const std::optional<Rival>& rival,
                int least_calls) const {
  if (!rival) return {std::move(workload), time_of(ours, least_calls)};
  const std::vector<double> times = times_of({ours, rival->call}, least_calls);
  return {std::move(workload), times[0], Peer{rival->name, times[1] / rival->batch}};
}

void Bench::add(Row row) const {
  if (const auto found = torch.find(row.workload); found != torch.end()) {
    if (row.peer) row.remark += fmt::format("PyTorch: {} µs", figure(found->second.time));
    if (!row.peer) row.peer = found->second;
  }
  table.add(std::move(row));
}

Grid Bench::fetch(ConstPlane plane, int channels) const {
  Grid grid{plane.width * channels, plane.height};
  device->copy_rows(grid.bytes.data(), grid.width, plane.data, plane.pitch, grid.width, grid.height);
  device->wait();
  return grid;
}

ImageBuffer Bench::upload(const Grid& pixels, PixelFormat format) const {
  ImageBuffer image(device, {pixels.width / row_bytes(format, 0, 1), pixels.height}, format);
  device->copy_rows(image.luma().data, image.luma().pitch, pixels.bytes.data(), pixels.width, pixels.width,
                    pixels.height);
  return image;
}

void require(bool right, const std::string& workload) {
  if (!right) throw std::runtime_error("the result is wrong: " + workload);
}

const std::vector<Grid>& belt_pictures() {
  static const std::vector<Grid> kPictures = [] {
    const Scene scene(SceneKind::drifting, kFullHd, 1);
    std::vector<Grid> pictures(kFrames, {kFullHd.width, kFullHd.height});
    for (int i = 0; i < kFrames; ++i)
      scene.render(i / 4.0,
                   gray_image(Plane{pictures[i].bytes.data(), kFullHd.width, kFullHd.height, kFullHd.width}));
    return pictures;
  }();
  return kPictures;
}

}  // namespace beltvision::bench
