#pragma once

#include <exception>
#include <functional>
#include <list>

#include "elements/base/ref.hpp"
#include "support/files.hpp"

namespace beltvision::cli {

// An error that an element put on the bus.
struct BusError : std::runtime_error {
  explicit BusError(GstMessage* message);

  GQuark domain;
  int code;
  std::string path;               // of the element, through its bins
  bool is_refused_login = false;  // by RTSP or HTTP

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
  // It sees that error first, while frames still flow.
  void before_failing(std::function<void(const BusError&)> handler) { before_failing_ = std::move(handler); }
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
  std::function<void(const BusError&)> before_failing_;
};

}  // namespace beltvision::cli
