// One camera's evidence: its log of results, and a clip with its records for each alarm. It writes on a
// thread of its own, and what that cannot keep up with is dropped and counted.
#pragma once

#include <thread>

#include "cli/serve/archive.hpp"
#include "cli/serve/packet_ring.hpp"
#include "cli/serve/trouble.hpp"

namespace beltvision::cli {

class Recorder {
 public:
  Recorder(const std::string& camera, Archive& archive);

  // These never wait for the disk.
  void take_packet(Arrival packet);
  // Returns the clip that the record begins, if any.
  Path take_record(const std::shared_ptr<const Record>& record);

  // Writes what is left. Nothing is taken afterwards.
  void finish() { thread_ = {}; }

  [[nodiscard]] std::string problem() const;
  // Clips, and batches of records, that could not be written.
  [[nodiscard]] int64_t failures() const { return failures_; }

 private:
  struct Taken {
    std::shared_ptr<const Record> record;
    Clock::time_point time;
  };
  struct Line {
    std::string text;
    Clock::time_point time;
  };
  // It is written at once, so that it can be seen as the alarm is, and again when it is complete.
  struct Clip {
    Path stem;
    Clock::time_point from, until;
    std::vector<Arrival> packets;
    size_t bytes_after = 0;
    bool video_ended = false, written = false;
  };

  void work(const std::stop_token& stop);
  std::vector<Clip> take_due_clips(bool all);
  void log(const std::vector<Taken>& records);
  void append_to_log(const std::string& lines, int64_t utc_ns);
  void write(const Clip& clip);
  template <class Write>
  void write_within_quota(const Path& file, uint64_t more_bytes, Write write);

  Archive& archive_;
  const Path folder_;
  Trouble log_trouble_, clip_trouble_;
  std::atomic<int64_t> failures_ = 0;

  std::mutex mutex_;
  std::condition_variable_any alarm_came_;
  PacketRing ring_;
  std::vector<Taken> taken_;
  std::vector<Clip> clips_;
  bool started_ = false;

  // Only for the thread that writes.
  std::deque<Line> lines_;
  Clock::time_point next_logged_, log_ends_, clip_failed_;
  Path log_;
  uint64_t log_bytes_ = 0;

  std::jthread thread_;  // the last member: it uses the others
};

}  // namespace beltvision::cli
