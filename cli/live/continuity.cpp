#include "cli/live/continuity.hpp"

namespace beltvision::cli {

Continuity::Continuity(const CameraMemory& memory) : counts_(memory.counts) {
  if (memory.events.empty()) return;
  const Alarm& last = memory.events.back().alarm;
  if (last.latched && last.side) alarms_.resume_latched(*last.side);
}

void Continuity::start_afresh(const ClassNames& classes) {
  classes_ = classes;
  id_offset_ = highest_id_;
}

int64_t Continuity::total() const {
  int64_t sum = 0;
  for (const auto& [name, count] : counts_) sum += count;
  return sum;
}

void Continuity::carry_on(Record& record, Duration elapsed) {
  if (record.belt.state == BeltState::no_video) {
    record.classes = classes_;
  } else {
    record.frame = frames_++;
    classes_ = record.classes;
  }
  for (ItemRecord& item : record.items) {
    if (item.id) highest_id_ = std::max(highest_id_, *item.id += id_offset_);
  }
  for (CountedItem& item : record.counted) {
    item.id += id_offset_;
    ++counts_[classes_->at(item.label)];
  }
  record.counts.clear();
  if (classes_) {
    for (const std::string& name : *classes_) record.counts.push_back(counts_[name]);
  }

  record.alarm.reset();
  record.alarm_change.reset();
  if (!rules_) return;
  const AlarmStep step = alarms_.step(*rules_, record.belt, elapsed, std::exchange(reset_, false));
  record.alarm = step.alarm;
  record.alarm_change = step.change;
}

}  // namespace beltvision::cli
