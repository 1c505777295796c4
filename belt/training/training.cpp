#include "belt/training/training.hpp"

#include <algorithm>
#include <deque>

#include "belt/training/presumption.hpp"
#include "belt/training/regression.hpp"
#include "belt/training/trial.hpp"
#include "kernels/cohog/sparse.hpp"

namespace beltvision {
namespace {

using namespace training;
using Lessons = std::vector<const Lesson*>;

constexpr int kMinGradient = 30;
// Windows come in batches of the size that multiplies quickest: ordinary ones, and then two with hard cases.
constexpr size_t kBatch = cohog::kColumns, kOrdinaryBatches = 3, kHardBatches = 2;
constexpr size_t kMaxCrowded = 12;
constexpr std::array kPresumingScores{0.55F, 0.65F};

struct Split {
  Lessons taught, held_out;
};

// Holds out every fourth picture, from the last, unless it is partly labelled or the only one left with some
// class.
Split split(std::span<const Lesson> lessons, size_t classes) {
  std::vector<int> examples(classes);
  const auto tally = [&](const Lesson& lesson, int sign) {
    for (const Detection& item : lesson.items) examples[item.label] += item.score > 0 ? sign : 0;
  };
  for (const Lesson& lesson : lessons) tally(lesson, 1);
  Split parts;
  for (size_t i = lessons.size(); i-- > 0;) {
    const Lesson* lesson = &lessons[i];
    tally(*lesson, -1);
    const bool has_items = std::any_of(lesson->items.begin(), lesson->items.end(),
                                       [](const Detection& item) { return item.score > 0; });
    const bool hold = has_items && !lesson->partial && 3 * parts.held_out.size() <= parts.taught.size() &&
                      std::find(examples.begin(), examples.end(), 0) == examples.end();
    if (!hold) tally(*lesson, 1);
    (hold ? parts.held_out : parts.taught).push_back(lesson);
  }
  return parts;
}

void refuse_blank_items(std::span<const Lesson> lessons, const Templates& shapes) {
  for (const Lesson& lesson : lessons) {
    for (const Detection& item : lesson.items) {
      const std::array poses{Pose{&lesson, {item.box.x, item.box.y}}};
      const std::vector<uint8_t> counts = cut_windows(poses, shapes).front().counts;
      if (std::any_of(counts.begin(), counts.end(), [](uint8_t count) { return count > 0; })) return;
    }
  }
  throw InputError("The labelled items are blank or too faint to learn from. Use sharper pictures.");
}

class Teacher {
 public:
  explicit Teacher(Templates& templates) : templates_(templates) {}

  // Few teaching pictures show items that touch, or much clutter, and most belts do at times.
  Lessons enriched(const Lessons& lessons) {
    Lessons all = lessons;
    for (size_t i = 0; i < std::min(lessons.size(), kMaxCrowded); ++i) {
      all.push_back(&crowds_.emplace_back(crowded(*lessons[i], crowds_.size())));
    }
    for (size_t i = 0; i <= lessons.size() / 4; ++i) all.push_back(&clutter_);
    return all;
  }

  void learn_ordinary(const Lessons& lessons, size_t batches = kOrdinaryBatches) {
    for (size_t i = 0; i < batches; ++i)
      regression_.add(cut_windows(ordinary_poses(lessons, kBatch, random_), templates_));
    regression_.solve(templates_);
  }

  // Ordinary windows fill the batch.
  void learn_hard(const Lessons& lessons, size_t most) {
    std::vector<Pose> poses = Trial(lessons, templates_, Trial::Purpose::teach, random_).hardest(most);
    const std::vector<Pose> ordinary = ordinary_poses(lessons, kBatch - poses.size(), random_);
    poses.insert(poses.end(), ordinary.begin(), ordinary.end());
    regression_.add(cut_windows(poses, templates_));
    regression_.solve(templates_);
  }

  Trial try_on(const Lessons& lessons) { return {lessons, templates_, Trial::Purpose::test, random_}; }

 private:
  Templates& templates_;
  Random random_{1};
  Regression regression_{(kOrdinaryBatches + kHardBatches) * kBatch};
  std::deque<Lesson> crowds_;
  Lesson clutter_ = clutter();
};

// Taught as background, the unlabelled items of a partly labelled picture would cancel the labelled ones. A
// rough model is not misled, because few windows fall on one by chance, so it labels them. A second, which
// has learnt from those, does it again more strictly. Returns how many labels that adds.
size_t complete(std::span<Lesson> lessons, Templates& templates) {
  if (std::ranges::none_of(lessons, &Lesson::partial)) return 0;
  Lessons all;
  std::vector<size_t> labelled;
  for (const Lesson& lesson : lessons) {
    all.push_back(&lesson);
    labelled.push_back(lesson.items.size());
  }
  size_t presumed = 0;
  for (const float least_score : kPresumingScores) {
    Teacher teacher(templates);
    teacher.learn_ordinary(teacher.enriched(all), 1);
    presumed = 0;
    for (size_t i = 0; i < lessons.size(); ++i) {
      lessons[i].items.resize(labelled[i]);
      if (lessons[i].partial) presumed += presume_items(lessons[i], templates, least_score);
    }
  }
  return presumed;
}

}  // namespace

Model train(std::span<const LabelledPicture> pictures, const std::optional<Calibration>& calibration,
            Assessment* assessment) {
  Model model{.templates = {.min_gradient = kMinGradient}};
  std::vector<Lesson> lessons = make_lessons(pictures, calibration, model);
  refuse_blank_items(lessons, model.templates);
  const size_t presumed = complete(lessons, model.templates);
  const auto [taught, held_out] = split(lessons, model.class_names.size());

  Teacher teacher(model.templates);
  const Lessons material = teacher.enriched(taught);
  teacher.learn_ordinary(material);
  teacher.learn_hard(material, kBatch * 3 / 4);
  if (held_out.empty()) teacher.learn_hard(material, kBatch * 3 / 4);

  // The threshold is chosen on some views, and judged on others.
  const Lessons& examined = held_out.empty() ? taught : held_out;
  model.threshold = teacher.try_on(examined).best_threshold();
  if (assessment != nullptr)
    *assessment = {held_out.size(), teacher.try_on(examined).tally(model.threshold), presumed};
  if (!held_out.empty()) teacher.learn_hard(teacher.enriched(held_out), kBatch / 4);
  return model;
}

}  // namespace beltvision
