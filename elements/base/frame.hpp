// One frame, as an element sees it. It hides whether the pixels are on the host or on the device.
#pragma once

#include <optional>

#include "elements/memory/video_frames.hpp"
#include "elements/meta/metas.hpp"
#include "support/recycler.hpp"

namespace beltvision {

// What frames share until the caps, the device, the hints or a property changes.
struct Stream {
  GstElement* element = nullptr;
  VideoFormat input, output;
  Placement placement;
  std::shared_ptr<const SearchHints> hints;  // never null
  bool hinted = false;                       // they came with the frames, and are not merely the defaults

  bool has_new_values = false;  // for the properties to read back

  std::optional<FramePool> output_pool;
  Recycler<ImageBuffer> luma_copies, input_copies, demosaiced;
  ImageBuffer output_copy;

  [[nodiscard]] const DevicePtr& device() const { return placement.device; }

  Ref<GstBuffer> acquire_output();
};

class Frame {
 public:
  // For an analyser, and a filter that has nothing to do, `input` and `output` are the same buffer. The
  // output is writable.
  Frame(Stream& stream, GstBuffer* input, GstBuffer* output, GstClockTime stream_time, int place);

  [[nodiscard]] GstBuffer* buffer() const { return output_; }
  [[nodiscard]] bool passes_through() const { return input_ == output_; }
  [[nodiscard]] GstClockTime stream_time() const { return stream_time_; }
  // Below kMaxFramesInFlight, and not that of any other frame that the element holds.
  [[nodiscard]] int place() const { return place_; }

  template <class T>
  [[nodiscard]] const T* find() const {
    return Meta<T>::find(input_);
  }
  template <class T>
  void attach(T meta) {
    Meta<T>::attach(output_, std::move(meta));
  }

  // Call this if process() has come to other values for fill_in() than before.
  void note_new_values() { stream_.has_new_values = true; }
  // Holds something, such as a tensor's map, for as long as this element works on the frame.
  void keep(std::shared_ptr<void> owner) { kept_ = std::move(owner); }

  // Call this for the device to queue work on, so that the frame is not let go before that work is done.
  Device& queue();
  // That device: the stream's, or for a frame in flight a branch of it.
  [[nodiscard]] const DevicePtr& device() const { return branch_ != nullptr ? *branch_ : stream_.device(); }
  // The same for a branch of that device, whose work runs beside that of later elements.
  void queue_aside(const DevicePtr& side);
  // The queue on which some results of this frame were made, or else queue().
  Device& queue_after(const DevicePtr& maker);
  // Work that is queued from here on starts after that of the branch.
  void join();
  // Starts the kernels that its queues hold back.
  void submit() const { chain_->submit(); }
  // Blocks until all queued work is done. In flight, that of a side queue counts only after join().
  void wait(const char* why = "its results");

  // Asks for the processor's stages. They must find mapped or copied whatever pixels they need.
  void defer() { deferred_ = true; }
  [[nodiscard]] bool is_deferred() const { return deferred_; }
  [[nodiscard]] bool is_in_flight() const { return branch_ != nullptr; }
  // Marks how far its queues must come before its work can go on in a branch.
  struct Milestones {
    std::unique_ptr<Milestone> trunk, side;
  };
  void take_off(const Milestones& milestones);
  // After that, or after a wait in another branch.
  void go_on_in(const DevicePtr& branch);

  // The input on the device, uploaded if it is not there.
  ConstPlane luma();
  ConstImage samples();
  // The same, but a mosaic comes as RGBx.
  ConstImage pixels();
  // A filter's output, on the device.
  Image output();

  // The frame's own pixels, to change them where they lie: on the device if so, and else on the host.
  struct Canvas {
    Image image;
    bool on_device;
  };
  Canvas canvas();

  // Starts the work on the pixels, and brings a filter's output to its buffer.
  void finish();
  // A copy of the frame and its metas in system memory.
  Ref<GstBuffer> download();

 private:
  [[nodiscard]] bool on_device(GstBuffer* buffer) const;
  const Image& map_input(GstMapFlags access);
  void log_copy(const char* part) const;
  [[nodiscard]] bool usable_in_place(const Image& image) const;

  Stream& stream_;
  GstBuffer* input_;
  GstBuffer* output_;
  GstClockTime stream_time_;
  int place_;
  bool deferred_ = false, has_canvas_ = false;
  const DevicePtr* branch_ = nullptr;
  Milestone *trunk_milestone_ = nullptr, *side_milestone_ = nullptr;  // that are yet to be awaited
  ChainMeta* chain_;
  std::optional<MappedFrame> input_map_, output_map_;
  std::optional<ConstImage> samples_;
  std::shared_ptr<const ImageBuffer> input_copy_, demosaiced_;
  std::shared_ptr<void> kept_;
};

// Blocks until the work queued for a frame is done, and lets go of what that work was reading.
void settle(ChainMeta& chain, GstElement* element, const char* why);

}  // namespace beltvision
