// Events wait here until the broker has acknowledged them, also across a restart.
#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "cli/serve/slot_file.hpp"

namespace beltvision::cli {

struct Message {
  std::string topic, payload;  // the topic is without the plant's prefix
};

// For any thread. Only persist() touches the disk, and it is for one thread.
class Outbox {
 public:
  // When it is full, a new event pushes the oldest out.
  Outbox(const Path& path, size_t capacity);

  void add(const Message& message);
  // The oldest whose number is greater, with its number.
  [[nodiscard]] std::optional<std::pair<int64_t, Message>> next_after(int64_t number) const;
  void acknowledge(int64_t number);

  void persist(bool wait_for_disk);

  [[nodiscard]] size_t waiting() const;
  [[nodiscard]] int64_t lost() const;

 private:
  const int64_t capacity_;
  mutable std::mutex mutex_;
  SlotFile::Values waiting_;  // each is ["topic",payload]
  SlotFile file_;
  std::set<int64_t> changed_;
  int64_t next_, lost_ = 0;
};

// Alarms have a box of their own, so that counted items cannot push them out.
struct Outboxes {
  static constexpr size_t kAlarms = 2000, kItems = 10000;

  explicit Outboxes(const Path& folder)
      : alarms(folder / "alarms.outbox", kAlarms), items(folder / "items.outbox", kItems) {}

  Outbox alarms, items;
};

}  // namespace beltvision::cli
