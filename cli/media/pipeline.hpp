#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <list>
#include <optional>

#include "elements/base/ref.hpp"
#include "support/files.hpp"

namespace beltvision::cli {

// An error that an element put on the bus.
struct BusError : std::runtime_error {
  explicit BusError(GstMessage* message);
  // The first element to meet a broken CUDA context is often a decoder, whose error would blame the input.
  static std::optional<BusError> of_broken_gpu(GstElement* pipeline);

  GQuark domain;
  int code;
  std::string path;               // of the element, through its bins
  bool is_refused_login = false;  // by RTSP or HTTP
  bool is_broken_gpu = false;

 private:
  BusError(const GError& error, GstObject* element);
};

// Names and addresses never enter a description: they are set as properties afterwards.
class Pipeline {
 public:
  using FrameWatcher = std::function<void(GstBuffer*, GstPad*)>;
  enum class Warnings { printed, hidden };

  explicit Pipeline(const std::string& description);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { stop(); }

  [[nodiscard]] GstElement* get() const { return pipeline_.get(); }
  [[nodiscard]] Ref<GstElement> element(const char* name) const;
  // Empty text leaves the property as it is.
  void set(const char* name, const char* property, const std::string& value) const;
  // The watcher sees each buffer that leaves the element, on the streaming thread.
  void watch(const char* name, FrameWatcher watcher);

  // Plays until the stream ends, or `tick` returns false; it is called ten times a second.
  // Throws a BusError for the first error.
  void play(const std::function<bool()>& tick = nullptr, Warnings warnings = Warnings::printed);
  // If that error is a reader's own, play() first waits for all that was read before it. When
  // it is interrupted meanwhile, the rest was not wanted, and it throws nothing.
  void play_out_failed_reads() { plays_out_ = true; }
  // After the stream's end, play() then leaves the elements as they are.
  void stay_up_at_end() { stays_up_ = true; }
  // Brings the first buffer to the sink, and no more. False if that fails.
  [[nodiscard]] bool preroll() const;
  // Ends the stream in good order, so that files are finished.
  void request_end() const;
  // Makes play() return at once. For any thread.
  void interrupt() const;

 protected:
  void stop();

 private:
  Ref<GstElement> pipeline_;
  std::list<FrameWatcher> watchers_;
  std::atomic<int64_t> frames_watched_ = 0;
  bool plays_out_ = false, stays_up_ = false;
};

}  // namespace beltvision::cli
