#include "belt/items/training_windows.hpp"

#include "belt/random.hpp"
#include "kernels/cohog/sparse.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision::training {
namespace {

using namespace cohog;

// Distances are in template pixels.
constexpr int kPatch = (kWindow + 2) * kCell;  // a cell more on each side, for the neighbours
constexpr int kOversampling = 3;  // patches are turned at this size, so that turning adds little blur
constexpr int kOnItem = 1100, kNearItem = 600, kAnywhere = 1000;
constexpr double kOnItemReach = 4, kNearItemReach = 24;
constexpr double kPositionSpread = 5.5, kAngleSpread = radians(15);
// An item scores this much at the wrong angle too, so that one whose angle is unclear is still found.
constexpr double kAnyAngleScore = 0.4;
constexpr double kSizeJitter = 0.1, kContrastJitter = 0.4;

struct Pose {
  Point centre;  // in the lesson's pixels
  double turn, size, contrast;
};

double bell(double distance, double spread) { return std::exp(-distance * distance / (2 * spread * spread)); }

class Cutter {
 public:
  Cutter(std::span<const Lesson> lessons, double scale, const Templates& shapes)
      : lessons_(lessons), scale_(scale), shapes_(shapes), reduction_(std::max(scale / kOversampling, 1.0)) {
    for (const Lesson& lesson : lessons) {
      const Shrink shrink(cpu_, lesson.luma.size(), reduction_);
      shrink.run(lesson.luma.luma(), reduced_.emplace_back(cpu_, shrink.output_size()).luma());
    }
  }

  Window cut(size_t lesson, Point centre, double turn, Random& random) {
    const Pose pose{centre, turn, std::exp(random.within(kSizeJitter)),
                    std::exp(random.within(kContrastJitter))};
    return {counts_at(lesson, pose), targets_at(lessons_[lesson], pose)};
  }

 private:
  std::vector<uint8_t> counts_at(size_t lesson, const Pose& pose) {
    const auto to_lesson = [&](int patch_side) {
      const double step = scale_ * pose.size * kPatch / patch_side;
      const double middle = (patch_side - 1) / 2.0;
      return Homography::translation(pose.centre) * Homography::rotation(pose.turn) *
             Homography::scaling(step, step) * Homography::translation({-middle, -middle});
    };
    const Homography to_reduced = Homography::resizing(1 / reduction_, 1 / reduction_);
    Warp({to_reduced * to_lesson(kPatch * kOversampling)})
        .run(*cpu_, reduced_[lesson].image(), large_.image());
    shrink_.run(large_.luma(), patch_.luma());
    gradient(*cpu_, patch_.luma(), static_cast<int>(shapes_.min_gradient * pose.contrast), bins_.luma(),
             strength_.luma());
    blank_outside(to_lesson(kPatch), lessons_[lesson].luma.size());

    std::vector<uint8_t> counts(kTemplateWeights);
    for (int cell = 0; cell < kWindow * kWindow; ++cell) {
      count_cell(bins_.luma(), (cell % kWindow + 1) * kCell, (cell / kWindow + 1) * kCell,
                 &counts[static_cast<size_t>(cell) * kCellCounts]);
    }
    return counts;
  }

  // A scan counts nothing beyond the picture, and sees no edge at its border.
  void blank_outside(const Homography& to_lesson, Size size) {
    const double margin = 1.5 * scale_;
    for (int y = 0; y < kPatch; ++y) {
      for (int x = 0; x < kPatch; ++x) {
        const Point at = to_lesson(Point{1.0 * x, 1.0 * y});
        if (at.x < margin || at.y < margin || at.x > size.width - 1 - margin ||
            at.y > size.height - 1 - margin) {
          bins_.luma().row(y)[x] = kNoBin;
        }
      }
    }
  }

  [[nodiscard]] std::vector<float> targets_at(const Lesson& lesson, const Pose& pose) const {
    std::vector<float> targets(shapes_.classes.size() * kRotations);
    for (const Detection& item : lesson.items) {
      const double nearness =
          bell(length(Point{item.box.x, item.box.y} - pose.centre) / scale_, kPositionSpread);
      const ClassRule& shape = shapes_.classes[item.label];
      const double period =
          shape.w < 1.15 * shape.h ? kPi / 2 : kPi;  // a square's long side is a matter of chance
      for (int rotation = 0; rotation < kRotations; ++rotation) {
        const double miss = std::remainder(item.box.angle - pose.turn - rotation * kPi / kRotations, period);
        const double agreement =
            shape.oriented ? kAnyAngleScore + (1 - kAnyAngleScore) * bell(miss, kAngleSpread) : 1;
        float& target = targets[item.label * kRotations + rotation];
        target = std::max(target, static_cast<float>(nearness * agreement));
      }
    }
    return targets;
  }

  std::span<const Lesson> lessons_;
  double scale_;
  const Templates& shapes_;
  double reduction_;
  DevicePtr cpu_ = open_cpu();
  std::vector<ImageBuffer> reduced_;
  ImageBuffer large_{cpu_, {kPatch * kOversampling, kPatch* kOversampling}};
  Shrink shrink_{cpu_, large_.size(), kOversampling};
  ImageBuffer patch_{cpu_, {kPatch, kPatch}}, bins_{cpu_, patch_.size()}, strength_{cpu_, patch_.size()};
};

}  // namespace

std::vector<Window> cut_windows(std::span<const Lesson> lessons, double scale, const Templates& shapes) {
  struct Example {
    size_t lesson;
    Point centre;
  };
  std::vector<std::vector<Example>> examples(shapes.classes.size());
  for (size_t i = 0; i < lessons.size(); ++i) {
    for (const Detection& item : lessons[i].items) {
      if (item.score > 0) examples[item.label].push_back({i, {item.box.x, item.box.y}});
    }
  }

  Cutter cutter(lessons, scale, shapes);
  Random random(1);
  std::vector<Window> windows;
  for (int i = 0; i < kOnItem + kNearItem; ++i) {
    const auto& of_class =
        examples[i % examples.size()];  // a rare class gets as many windows as a common one
    const Example& example = of_class[random.below(of_class.size())];
    const double reach = (i < kOnItem ? kOnItemReach : kNearItemReach) * scale;
    const Point centre = example.centre + Point{random.within(reach), random.within(reach)};
    windows.push_back(cutter.cut(example.lesson, centre, random.within(kPi), random));
  }
  for (int i = 0; i < kAnywhere; ++i) {
    const size_t lesson = i % lessons.size();
    const Size size = lessons[lesson].luma.size();
    const Point centre{random.between(0, size.width), random.between(0, size.height)};
    // The surroundings will be seen as they are. Turned, they stand in for what else may come into view.
    const double turn = random.below(2) == 0 ? 0 : random.within(kPi);
    windows.push_back(cutter.cut(lesson, centre, turn, random));
  }
  return windows;
}

}  // namespace beltvision::training
