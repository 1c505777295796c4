// What the CPU's files and CUDA's each provide.
#pragma once

#include "kernels/hough/hough.hpp"

namespace beltvision {
namespace hough {

// An orientation and its opposite, which vote at the same angles with opposite polarities. So they can share
// their arithmetic, each with half of a word. Voters without orientations are all of the first.
struct Fan {
  static constexpr int kNone = kMaxOrientations;
  struct Ray {
    int angle, polarity;  // of the first orientation

    bool operator==(const Ray&) const = default;
  };

  int first, second;
  std::vector<Ray> rays;
};

// The tables that both back ends vote from.
struct Plan {
  explicit Plan(const HoughParams& params);

  [[nodiscard]] bool oriented() const { return space.polarities > 1; }

  Size size;
  Space space{};
  int max_lines;
  uint8_t floor, cap;
  uint32_t voting_bins = 0;  // bit b: orientation b votes at some angle
  std::vector<Angle> angles;
  std::vector<Fan> fans;
  std::vector<Band> bands;
  std::vector<Span> visible;
};

}  // namespace hough

namespace cpu {
std::unique_ptr<Hough> make_hough(const DevicePtr& device, const hough::Plan& plan);
}
namespace cuda {
std::unique_ptr<Hough> make_hough(const DevicePtr& device, const hough::Plan& plan);
}

}  // namespace beltvision
