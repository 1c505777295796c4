// What is kept of the first seconds of an input, to find the belt and to commission it.
#pragma once

#include <list>

#include "belt/edges/commissioning.hpp"
#include "belt/edges/finder/film.hpp"
#include "cli/media/input.hpp"

namespace beltvision::cli {

// Its frames are of one size.
class Opening {
 public:
  // Long enough for a load that hides an edge to pass.
  static constexpr size_t kPictures = 9;
  static constexpr double kSecondsApart = 0.45;

  // The check needs a copy of each frame, up to 512 MB.
  enum class Speed { checked, unchecked };

  explicit Opening(Speed speed) : speed_(speed) {}
  Opening(Input& input, Speed speed);

  // Takes the next of the consecutive frames that show what moves.
  void add_frame(const Picture& frame, double seconds);
  [[nodiscard]] const finder::Film& film() const { return film_; }

  [[nodiscard]] Reference reference(const Calibration& calibration) const;
  // With a remark on the speed, if that is checked and there are frames.
  [[nodiscard]] Commissioning commission(const Calibration& calibration) const;

  std::vector<Picture> pictures;
  bool several_stills = false;  // which are unrelated pictures

 private:
  struct Frame {
    ImageBuffer luma;
    Duration time;
  };

  [[nodiscard]] Remark speed_remark(const Calibration& calibration) const;

  Speed speed_;
  DevicePtr cpu_ = open_cpu();
  finder::Film film_;
  std::vector<Frame> frames_;
};

struct MappedPictures {
  explicit MappedPictures(const std::vector<Picture>& pictures);

  std::list<MappedFrame> maps;
  std::vector<ConstImage> images;
};

}  // namespace beltvision::cli
