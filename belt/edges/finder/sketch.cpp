#include "belt/edges/finder/sketch.hpp"

#include <algorithm>
#include <numeric>

namespace beltvision::finder {
namespace {

constexpr double kPixels = 360 * 360;
constexpr float kUsualSpread = 40, kMaxGain = 2.5;

Field smoothed(const Field& field) {
  Field out(field.size());
  for (int y = 0; y < field.size().height; ++y) {
    for (int x = 0; x < field.size().width; ++x) {
      const auto row = [&](int r) { return field.at(x - 1, r) + 2 * field.at(x, r) + field.at(x + 1, r); };
      out.at(x, y) = (row(y - 1) + 2 * row(y) + row(y + 1)) / 16;
    }
  }
  return out;
}

// Gives a dull picture the contrast of a usual one.
Field levelled(Field field) {
  const double mean = std::accumulate(field.values().begin(), field.values().end(), 0.0) /
                      static_cast<double>(field.values().size());
  double squares = 0;
  for (const float value : field.values()) squares += (value - mean) * (value - mean);
  const auto spread = static_cast<float>(std::sqrt(squares / static_cast<double>(field.values().size())));
  const float gain = kUsualSpread / std::max(spread, kUsualSpread / kMaxGain);
  for (float& value : field.values()) value = static_cast<float>(value - mean) * gain;
  return field;
}

}  // namespace

Field shrunk(ConstPlane luma) {
  const double scale = std::max(1.0, std::sqrt(1.0 * luma.width * luma.height / kPixels));
  const Size size{std::max(1, static_cast<int>(luma.width / scale)),
                  std::max(1, static_cast<int>(luma.height / scale))};
  // Each pixel of the picture is shared between the two nearest of the copy, each way.
  Field sums(size);
  Field weights(size);
  struct Share {
    int first, second;
    float part;
  };
  const auto share = [](int index, int from, int to) {
    const double at = clamped((index + 0.5) * to / from - 0.5, 0.0, to - 1.0);
    const int first = static_cast<int>(at);
    return Share{first, std::min(first + 1, to - 1), static_cast<float>(at - first)};
  };
  std::vector<Share> columns;
  columns.reserve(luma.width);
  for (int x = 0; x < luma.width; ++x) columns.push_back(share(x, luma.width, size.width));
  for (int y = 0; y < luma.height; ++y) {
    const Share row = share(y, luma.height, size.height);
    for (int x = 0; x < luma.width; ++x) {
      const auto add = [&](int to_x, int to_y, float weight) {
        sums.at(to_x, to_y) += weight * static_cast<float>(luma.row(y)[x]);
        weights.at(to_x, to_y) += weight;
      };
      const Share& column = columns[x];
      add(column.first, row.first, (1 - column.part) * (1 - row.part));
      add(column.second, row.first, column.part * (1 - row.part));
      add(column.first, row.second, (1 - column.part) * row.part);
      add(column.second, row.second, column.part * row.part);
    }
  }
  for (size_t i = 0; i < sums.values().size(); ++i)
    sums.values()[i] = 22 * std::sqrt(sums.values()[i] / weights.values()[i] + 4);
  return levelled(smoothed(sums));
}

Sketch::Sketch(Field picture) : level(std::move(picture)), dx(level.size()), dy(level.size()) {
  const Field& in = level;
  for (int y = 0; y < in.size().height; ++y) {
    for (int x = 0; x < in.size().width; ++x) {
      const auto column = [&](int c) { return 3 * in.at(c, y - 1) + 10 * in.at(c, y) + 3 * in.at(c, y + 1); };
      const auto row = [&](int r) { return 3 * in.at(x - 1, r) + 10 * in.at(x, r) + 3 * in.at(x + 1, r); };
      dx.at(x, y) = (column(x + 1) - column(x - 1)) / 32;
      dy.at(x, y) = (row(y + 1) - row(y - 1)) / 32;
    }
  }
}

}  // namespace beltvision::finder
