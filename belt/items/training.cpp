// Ridge regression from windows' counts to their soft targets. There are far fewer windows than counts, so it
// is solved for one coefficient a window.
#include "belt/items/training.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "belt/items/training_windows.hpp"
#include "kernels/cohog/gram.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision {
namespace {

using namespace training;

constexpr double kItemSpan = 40;  // template pixels along the longest class; a window has 42
constexpr int kMinGradient = 30;
constexpr double kRidge = 0.3;  // times the mean square of a window
constexpr double kThreshold = 0.5;

// The rectangle nearest to a quadrilateral, with w along its longer sides.
Box oriented_box(const Quad& corners) {
  const auto& [a, b, c, d] = corners;
  Point along = 0.5 * ((b - a) + (c - d));
  Point across = 0.5 * ((d - a) + (c - b));
  if (length(across) > length(along)) std::swap(along, across);
  const Point centre = 0.25 * (a + b + c + d);
  return {static_cast<float>(centre.x), static_cast<float>(centre.y), static_cast<float>(length(along)),
          static_cast<float>(std::abs(cross(along, across)) / length(along)),
          static_cast<float>(std::atan2(along.y, along.x))};
}

// An item touches its upright box about at the middles of the sides. Those survive a change of view; corners
// do not.
Box upright_box(const Quad& corners) {
  Point low{INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY};
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point middle = 0.5 * (corners[i] + corners[(i + 1) % 4]);
    low = {std::min(low.x, middle.x), std::min(low.y, middle.y)};
    high = {std::max(high.x, middle.x), std::max(high.y, middle.y)};
  }
  return {static_cast<float>(low.x + high.x) / 2, static_cast<float>(low.y + high.y) / 2,
          static_cast<float>(high.x - low.x), static_cast<float>(high.y - low.y), 0};
}

// Names the classes in order of appearance. A class has angles only if all its labels do.
void list_classes(std::span<const LabelledPicture> pictures, Model& model) {
  for (const LabelledPicture& picture : pictures) {
    for (const Label& label : picture.labels) {
      auto& names = model.class_names;
      const auto index =
          static_cast<size_t>(std::find(names.begin(), names.end(), label.class_name) - names.begin());
      if (index == kMaxClasses)
        throw InputError("The labels have more than {} classes. Split them between models.", kMaxClasses);
      if (index == names.size()) {
        names.push_back(label.class_name);
        model.templates.classes.push_back({.oriented = true});
      }
      if (!label.oriented) model.templates.classes[index].oriented = false;
    }
  }
  if (model.class_names.empty()) throw InputError("The label files hold no items. Label at least one.");
}

// An item whose centre is out of view gets a score of 0: it is no example, and no background either.
Lesson make_lesson(const LabelledPicture& picture, const View& view, const Model& model) {
  const DevicePtr cpu = open_cpu();
  Lesson lesson{ImageBuffer(cpu, view.size)};
  Warp({view.to_camera, picture.black}).run(*cpu, picture.luma.image(), lesson.luma.image());
  for (const Label& label : picture.labels) {
    const std::optional<Quad> corners = view.to_camera.back(label.corners);
    if (!corners) continue;
    const auto& names = model.class_names;
    const auto index =
        static_cast<int>(std::find(names.begin(), names.end(), label.class_name) - names.begin());
    const Box box = (model.templates.classes[index].oriented ? oriented_box : upright_box)(*corners);
    const bool in_view = box.x >= 0 && box.y >= 0 && box.x < static_cast<float>(view.size.width) &&
                         box.y < static_cast<float>(view.size.height);
    lesson.items.push_back({box, in_view ? 1.F : 0.F, index});
  }
  return lesson;
}

// Gives each class its median size, and chooses the scale at which the longest fills a window.
void choose_sizes(std::span<const Lesson> lessons, Model& model) {
  double longest = 0;
  for (size_t label = 0; label < model.class_names.size(); ++label) {
    const auto median = [&](float Box::*side) {
      std::vector<float> sides;
      for (const Lesson& lesson : lessons) {
        for (const Detection& item : lesson.items) {
          if (item.label == static_cast<int>(label) && item.score > 0) sides.push_back(item.box.*side);
        }
      }
      if (sides.empty()) {
        throw InputError(
            "No \"{}\" is labelled inside the part of the picture that is watched. Check the labels and the "
            "corners.",
            model.class_names[label]);
      }
      std::sort(sides.begin(), sides.end());
      return (sides[sides.size() / 2] + sides[(sides.size() - 1) / 2]) / 2;
    };
    cohog::ClassRule& rule = model.templates.classes[label];
    rule.w = median(&Box::w);
    rule.h = median(&Box::h);
    longest = std::max<double>({longest, rule.w, rule.h});
  }
  model.taught.scale = longest / kItemSpan;
  if (model.taught.scale < Shrink::kMinScale || model.taught.scale > Shrink::kMaxScale) {
    throw InputError(
        "The items are {:.0f} pixels long, and must be from {} to {}. Move the camera, or check the labels.",
        longest, Shrink::kMinScale * kItemSpan, Shrink::kMaxScale * kItemSpan);
  }
  for (cohog::ClassRule& rule : model.templates.classes) {
    rule.w /= static_cast<float>(model.taught.scale);
    rule.h /= static_cast<float>(model.taught.scale);
  }
}

struct Solution {
  Eigen::MatrixXd coefficients;  // a row for each window, a column for each template
  Eigen::RowVectorXd bias;
};

Solution solve(const std::vector<Window>& windows) {
  const auto count = static_cast<Eigen::Index>(windows.size());
  std::vector<const uint8_t*> counts;
  Eigen::MatrixXd targets(count, windows[0].targets.size());
  for (const Window& window : windows) {
    targets.row(static_cast<Eigen::Index>(counts.size())) =
        Eigen::Map<const Eigen::RowVectorXf>(window.targets.data(), targets.cols()).cast<double>();
    counts.push_back(window.counts.data());
  }
  Eigen::Matrix<int32_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> products(count, count);
  window_products(counts, {products.data(), static_cast<size_t>(products.size())});

  Eigen::MatrixXd system = products.cast<double>();
  const double mean_square = system.diagonal().mean();
  if (mean_square == 0)
    throw InputError("The labelled pictures are blank or too faint to learn from. Use sharper ones.");
  system.array() += mean_square;  // a constant count in every window, whose weight is the bias
  system.diagonal().array() += kRidge * mean_square;
  Solution solution{Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(system).solve(targets)};
  solution.bias = mean_square * solution.coefficients.colwise().sum();
  return solution;
}

// Sums the windows into weights, and rounds each class's to 8 bits.
void make_templates(const std::vector<Window>& windows, const Solution& solution, Templates& templates) {
  using namespace cohog;
  const Eigen::MatrixXf coefficients = solution.coefficients.cast<float>();
  Eigen::MatrixXf weights(kTemplateWeights, coefficients.cols());
  Eigen::MatrixXf cell(kCellCounts, coefficients.rows());
  for (Eigen::Index first = 0; first < kTemplateWeights; first += kCellCounts) {
    for (Eigen::Index i = 0; i < cell.cols(); ++i)
      std::copy_n(&windows[i].counts[first], kCellCounts, cell.col(i).data());
    weights.middleRows(first, kCellCounts).noalias() = cell * coefficients;
  }
  Eigen::Index column = 0;
  for (ClassRule& rule : templates.classes) {
    rule.gain = std::max(weights.middleCols(column, kRotations).cwiseAbs().maxCoeff(), 1e-20F) / 127;
    for (float& bias : rule.bias) {
      bias = static_cast<float>(solution.bias[column]);
      for (const float weight : weights.col(column++))
        templates.weights.push_back(static_cast<int8_t>(std::lround(weight / rule.gain)));
    }
  }
}

}  // namespace

Model train(std::span<const LabelledPicture> pictures, const std::optional<Calibration>& calibration) {
  Model model{.templates = {.min_gradient = kMinGradient}, .threshold = kThreshold};
  list_classes(pictures, model);

  // Pictures of one shape are taken to show the same view, and are brought to one size.
  const Size first = pictures.front().luma.size();
  model.taught.size = calibration ? rectified_size(*calibration, first) : first;
  std::vector<Lesson> lessons;
  for (const LabelledPicture& picture : pictures) {
    const Size camera = picture.luma.size();
    const View view = calibration ? View::rectified(*calibration, camera, model.taught.size)
                                  : View::plain(camera, same_shape(camera, first) ? first : camera);
    if (view.belt) model.taught = {view.size, view.belt->width_px, view.belt->width_mm};
    lessons.push_back(make_lesson(picture, view, model));
  }
  choose_sizes(lessons, model);

  const std::vector<Window> windows = cut_windows(lessons, model.taught.scale, model.templates);
  make_templates(windows, solve(windows), model.templates);
  return model;
}

}  // namespace beltvision
