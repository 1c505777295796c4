#include "belt/training/presumption.hpp"

#include <algorithm>

#include "kernels/rbox/nms.hpp"

namespace beltvision::training {

size_t presume_items(Lesson& lesson, const Templates& templates, float least_score) {
  constexpr float kSamePlace = 0.1F;
  const DevicePtr cpu = open_cpu();
  ItemScanner scanner(cpu, lesson.luma.size(), lesson.scale, templates);
  const DetectionList candidates(cpu, scanner.capacity());
  const DetectionList kept(cpu, scanner.capacity());
  scanner.run(lesson.luma.luma(), least_score, candidates);
  make_nms(cpu, scanner.capacity())
      ->run(candidates, {.iou_threshold = kSamePlace, .class_agnostic = true}, kept);

  const size_t labelled = lesson.items.size();
  for (const Detection& find : kept.span()) {
    const auto there = [&](const Detection& other) { return iou(other.box, find.box) > kSamePlace; };
    const auto against = [&](const Detection& mark) { return mark.label == find.label && there(mark); };
    if (std::ranges::none_of(lesson.items, there) && std::ranges::none_of(lesson.wrong, against))
      lesson.items.push_back({find.box, 1, find.label});
  }
  return lesson.items.size() - labelled;
}

}  // namespace beltvision::training
