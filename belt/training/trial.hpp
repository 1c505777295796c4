// Runs templates over views of lessons, as the monitor would, and compares what they find with the labels.
#pragma once

#include "belt/training/windows.hpp"

namespace beltvision::training {

class Trial {
 public:
  enum class Purpose { teach, test };

  // The views are the lessons as they are, and then turned and jittered by chance, as many as a fixed
  // budget of cells allows.
  Trial(std::span<const Lesson* const> lessons, const Templates& templates, Purpose purpose, Random& random);

  // Where the scores were most wrong, worst first.
  [[nodiscard]] std::vector<Pose> hardest(size_t count) const;
  // The middle of the thresholds that do best.
  [[nodiscard]] double best_threshold() const;
  [[nodiscard]] Tally tally(double threshold) const;

 private:
  struct Mistake {
    double error;
    Pose pose;
  };

  // The finds are in the lesson's pixels. `in_view` says whether an item at a point would be wholly in the
  // view.
  template <class InView>
  void judge(const Pose& view, std::span<const Detection> found, InView in_view);

  std::vector<Mistake> mistakes_;
  std::vector<float> item_scores_;  // 0 for an item that was not found
  std::vector<float> false_scores_;
};

}  // namespace beltvision::training
