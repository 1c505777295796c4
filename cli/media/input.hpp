// What the user names as INPUT: a video file, a URI, a camera device, a still, or a folder of stills.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "cli/media/container.hpp"
#include "cli/media/decoders.hpp"
#include "cli/media/frame_formats.hpp"
#include "cli/media/gap_finder.hpp"
#include "cli/media/intake.hpp"
#include "cli/media/still_queue.hpp"
#include "support/descriptor.hpp"

namespace beltvision::cli {

// The input failed after it had given frames.
struct BrokenOff : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Input {
 public:
  // Throws an InputError if there is no such thing.
  explicit Input(const std::string& name);
  // With the depth of another part of the same pictures.
  Input(const std::string& name, std::shared_ptr<SampleDepth> depth) : Input(name) {
    intake_.depth = std::move(depth);
  }

  // The start of a pipeline's description, up to frames that our elements take, turned as a player would.
  [[nodiscard]] std::string description() const;
  // Points such a pipeline at this input, which must outlive it.
  void connect(Pipeline& pipeline);
  // Plays it, again with a fallback if no frame came, and turns its errors into ones that say who must do
  // what.
  void play(Pipeline& pipeline, const std::function<bool()>& tick = nullptr);

  // A still that this throws an InputError for is left out, like one that cannot be read.
  void vet_stills(std::function<void(Size)> check) { vet_ = std::move(check); }
  // After playing: throws an InputError if stills were left out, and warns if a video has a gap or damaged
  // pictures, or is cut short.
  void report_losses() const;

  // In system memory.
  Picture first_picture();
  // Up to `count` of the first's size: the first stills that can be read, or whole frames this many seconds
  // apart.
  // `each_frame` sees every frame of a video up to the last picture, with its time in seconds.
  std::vector<Picture> first_pictures(size_t count, double seconds_apart,
                                      const std::function<void(const Picture&, double)>& each_frame = {});
  // After playing: it is cut short, or its times have a gap.
  [[nodiscard]] bool lacks_frames() const { return container_.cut_short || gaps_.gap(); }
  // False for a pipe, whose start is gone once it was read.
  [[nodiscard]] bool can_be_read_again() const;

  // From 0 to 1, if the length is known.
  [[nodiscard]] std::optional<double> progress(const Pipeline& pipeline) const;
  [[nodiscard]] const std::vector<Path>& stills() const { return stills_; }
  // What an output must not overwrite.
  [[nodiscard]] std::vector<Path> files() const;
  // Of 16-bit samples; 0 for all of them. Before playing.
  void set_bit_depth(int bits) const { intake_.depth->bits = bits; }
  // Before connecting. What is not a file or a folder keeps its one decoder.
  void set_decoders(Decoders decoders);
  [[nodiscard]] Intake& intake() { return intake_; }

 private:
  Input(const Path& still, const StillHeader& header);
  void list_folder(const Path& folder);
  [[nodiscard]] Picture decode_still(const Path& path, const StillHeader& header) const;
  std::optional<Picture> next_still();
  std::vector<Picture> first_stills(size_t count);
  void push_next_still(GstElement* source);
  void connect_pipe(Pipeline& pipeline);
  void tell_of_depth(bool ended) const;
  bool falls_back();
  void note_frame(GstBuffer* frame, GstPad* pad);
  [[noreturn]] void explain(const BusError& error) const;

  std::string name_, uri_;
  Path path_;  // empty if it is on another machine
  std::string_view whole_format_;
  size_t whole_bytes_ = 0;
  bool is_jpeg_still_ = false;
  Descriptor pipe_;
  Intake intake_;
  std::vector<Path> stills_, other_pictures_;
  Container container_;
  std::atomic<size_t> stills_pushed_ = 0;
  std::atomic<bool> gave_frames_ = false;
  GstVideoOrientationMethod turn_ = GST_VIDEO_ORIENTATION_IDENTITY;
  std::function<void(Size)> vet_;
  std::vector<std::string> complaints_;  // one for each still that was left out
  GapFinder gaps_;
  int64_t frames_ = 0, damaged_frames_ = 0, first_damaged_ = 0;
  std::optional<StillQueue> still_queue_;  // last, since its threads use the rest
};

}  // namespace beltvision::cli
