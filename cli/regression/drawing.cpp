#include "cli/regression/drawing.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "cli/regression/wording.hpp"

namespace beltvision::cli::regression {
namespace {

constexpr double kWidth = 1000, kLeft = 76, kRight = 24, kTop = 14, kBottom = 40, kBandHeight = 8;

// Maps values to a stretch of the drawing, with round numbers to mark on it.
class Axis {
 public:
  Axis(Range values, int marks, bool whole_numbers) : values_(values) {
    if (!(values_.high - values_.low > 1e-9 * (1 + std::abs(values_.low))))
      values_ = {values.low - 1, values.high + 1};
    const double least = (values_.high - values_.low) / marks;
    const double power = std::pow(10, std::floor(std::log10(least)));
    step_ = power * (least > 5 * power ? 10 : least > 2 * power ? 5 : least > power ? 2 : 1);
    if (whole_numbers) step_ = std::max(step_, 1.0);
  }

  void widen_to_marks() {
    values_ = {std::floor(values_.low / step_ + 1e-6) * step_,
               std::ceil(values_.high / step_ - 1e-6) * step_};
  }
  void place(double from, double to) { drawn_ = {from, to}; }

  double operator()(double value) const {
    return drawn_.low + (value - values_.low) / (values_.high - values_.low) * (drawn_.high - drawn_.low);
  }

  [[nodiscard]] std::vector<double> marks() const {
    constexpr int kMost = 20;
    std::vector<double> marks;
    const double first = std::ceil(values_.low / step_ - 1e-6);
    for (int i = 0; i < kMost && (first + i - 1e-6) * step_ <= values_.high; ++i)
      marks.push_back((first + i) * step_ + 0.0);  // adding 0 turns -0 into 0
    return marks;
  }

 private:
  Range values_, drawn_;
  double step_ = 1;
};

Range range_of_lines(const Chart& chart) {
  Range all;
  for (const Trace& line : chart.lines) all = all.with(range_of(line.stretches));
  return all;
}

bool is_whole(const std::vector<Range>& stretches) {
  return std::all_of(stretches.begin(), stretches.end(),
                     [](Range r) { return r.low == std::floor(r.low) && r.high == std::floor(r.high); });
}

// What is unknown leaves a gap.
std::string line_path(const std::vector<Range>& times, const std::vector<Range>& values, const Axis& x,
                      const Axis& y) {
  std::string path;
  bool drawing = false;
  for (size_t i = 0; i < std::min(times.size(), values.size()); ++i) {
    const bool was_drawing = std::exchange(drawing, values[i].known());
    if (!drawing) continue;
    path += fmt::format("{}{:.1f} {:.1f}", was_drawing ? 'L' : 'M', x((times[i].low + times[i].high) / 2),
                        y(values[i].low));
    if (!was_drawing || values[i].high > values[i].low) path += fmt::format("V{:.1f}", y(values[i].high));
  }
  return path;
}

std::string band_path(const std::vector<Range>& times, const std::vector<Range>& marked, const Axis& x,
                      double top) {
  constexpr double kLeastWidth = 3;
  std::string path;
  const size_t count = std::min(times.size(), marked.size());
  for (size_t first = 0, end = 0; first < count; first = ++end) {
    while (end < count && marked[end].known()) ++end;
    if (end == first) continue;
    const double left = x(times[first].low);
    const double width = std::max(x(end < count ? times[end].low : times[end - 1].high) - left, kLeastWidth);
    path += fmt::format("M{:.1f} {}h{:.1f}v{}h-{:.1f}z", left, top, width, kBandHeight, width);
  }
  return path;
}

std::string legend_html(const std::vector<Trace>& traces, const char* kind) {
  std::string html;
  for (const Trace& trace : traces) {
    if (!trace.label.empty() && range_of(trace.stretches).known())
      html += fmt::format("<span><i class='{} {}'></i>{}</span>", kind, escaped(trace.style),
                          escaped(trace.label));
  }
  return html;
}

std::string chart_html(const Timeline& timeline, const Chart& chart, bool first) {
  const double height = first ? 260 : 160;
  const double floor = height - kBottom;
  Axis x(range_of(timeline.stretches), 10, timeline.unit.empty());
  const Range always_shown = chart.lines.front().style == "change" ? Range{0, 0} : Range{};
  Axis y(range_of_lines(chart).with(always_shown), first ? 6 : 3, is_whole(chart.lines.front().stretches));
  y.widen_to_marks();
  x.place(kLeft, kWidth - kRight);
  y.place(floor, kTop);
  std::string svg;
  for (const double mark : y.marks()) {
    svg += fmt::format(
        "<path class='{}' d='M{} {:.1f}H{}'/><text x='{}' y='{:.1f}' text-anchor='end'>{:g}</text>",
        mark == 0 ? "zero" : "grid", kLeft, y(mark), kWidth - kRight, kLeft - 8, y(mark) + 4, mark);
  }
  for (const double mark : x.marks()) {
    svg += fmt::format(
        "<path class='grid' d='M{0:.1f} {1}V{2}'/><text x='{0:.1f}' y='{3}' "
        "text-anchor='middle'>{4}</text>",
        x(mark), kTop, floor, floor + 32,
        timeline.unit.empty() ? fmt::format("{:.0f}", mark)
                              : fmt::format("{:g} {}", mark, escaped(timeline.unit)));
  }
  for (const Trace& band : first ? timeline.bands : std::vector<Trace>{}) {
    svg += fmt::format("<path class='band {}' d='{}'/>", escaped(band.style),
                       band_path(timeline.stretches, band.stretches, x, floor + 4));
  }
  for (const Trace& line : chart.lines) {
    svg += fmt::format("<path class='line {}' d='{}'/>", escaped(line.style),
                       line_path(timeline.stretches, line.stretches, x, y));
  }
  return fmt::format(
      "<figure class='chart'><figcaption><span><b>{0}</b>{1}</span>{2}{3}</figcaption>"
      "<svg viewBox='0 0 {4} {5}' role='img' aria-label='{0}'>{6}</svg></figure>\n",
      escaped(chart.title), timeline.unit.empty() ? ", by frame" : "", legend_html(chart.lines, "line"),
      first ? legend_html(timeline.bands, "band") : "", kWidth, height, svg);
}

// The picture, or else what the outlines cover.
std::string view_box(const Exhibit& exhibit) {
  if (exhibit.width > 0) return fmt::format("-0.5 -0.5 {} {}", exhibit.width, exhibit.height);
  Range xs;
  Range ys;
  for (const Panel& panel : exhibit.panels) {
    for (const Shape& shape : panel.shapes) {
      for (size_t i = 0; i + 1 < shape.points.size(); i += 2) {
        xs = xs.with({shape.points[i], shape.points[i]});
        ys = ys.with({shape.points[i + 1], shape.points[i + 1]});
      }
    }
  }
  if (!xs.known()) return "0 0 16 9";
  const double width = 1.1 * std::max(xs.high - xs.low, (ys.high - ys.low) * 16 / 9);
  const double height = width * 9 / 16;
  return fmt::format("{:.1f} {:.1f} {:.1f} {:.1f}", (xs.low + xs.high - width) / 2,
                     (ys.low + ys.high - height) / 2, width, height);
}

std::string shape_svg(const Shape& shape) {
  if (shape.points.empty()) return "";
  std::string points;
  for (const double number : shape.points) points += fmt::format("{:g} ", number);
  return fmt::format("<polygon class='{}' points='{}'><title>{}</title></polygon>", escaped(shape.style),
                     points, escaped(shape.label));
}

// Above the shape's highest corner, but inside the picture.
std::string tag_svg(const Shape& shape, double picture_width) {
  if (shape.tag.empty() || shape.points.size() < 2) return "";
  size_t top = 0;
  for (size_t i = 2; i + 1 < shape.points.size(); i += 2)
    top = shape.points[i + 1] < shape.points[top + 1] ? i : top;
  const double size = picture_width / 42;
  return fmt::format("<text x='{:.1f}' y='{:.1f}' font-size='{:.1f}'>{}</text>",
                     std::min(std::max(shape.points[top], size), picture_width - size),
                     std::max(shape.points[top + 1] - size / 4, size), size, escaped(shape.tag));
}

}  // namespace

std::string charts_html(const Timeline& timeline) {
  std::string html;
  for (const Chart& chart : timeline.charts) {
    const Range values = range_of_lines(chart);
    if (values.known() && (html.empty() || values.low != 0 || values.high != 0))
      html += chart_html(timeline, chart, html.empty());
  }
  return html;
}

std::string panels_html(const Exhibit& exhibit, const std::string& id) {
  std::string html;
  for (const Panel& panel : exhibit.panels) {
    std::string svg;
    if (!exhibit.jpeg_base64.empty()) {
      svg = html.empty()
                ? fmt::format(
                      "<image id='{}' x='-0.5' y='-0.5' width='{}' height='{}' preserveAspectRatio='none' "
                      "href='data:image/jpeg;base64,{}'/>",
                      id, exhibit.width, exhibit.height, escaped(exhibit.jpeg_base64))
                : fmt::format("<use href='#{}'/>", id);
    }
    for (const Shape& shape : panel.shapes) svg += shape_svg(shape);
    for (const Shape& shape : panel.shapes) svg += tag_svg(shape, exhibit.width);
    html += fmt::format(
        "<figure><svg viewBox='{0}' role='img' aria-label='{1} {2}'>{3}</svg><figcaption><b>{1}</b> "
        "{2}</figcaption></figure>",
        view_box(exhibit), escaped(panel.title), escaped(panel.caption), svg);
  }
  return "<div class='panels'>" + html + "</div>\n";
}

}  // namespace beltvision::cli::regression
