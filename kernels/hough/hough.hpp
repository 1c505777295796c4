// Finds straight lines from gradient orientation and strength.
#pragma once

#include <optional>
#include <vector>

#include "kernels/cohog/orientation.hpp"
#include "kernels/core/homography.hpp"
#include "kernels/hough/math.hpp"

namespace beltvision {

// What the pixels that vote are like.
struct Voters {
  // With orientations, a pixel votes for the lines that lie about across its gradient, and the two polarities
  // are kept apart, so that an edge does not merge with the streak beside it. Without, it votes at every
  // angle.
  std::optional<Orientations> orientations = Orientations{};
  // A vote is the pixel's strength above `floor`, up to `cap`.
  uint8_t floor = 0, cap = hough::kMaxVote;
  // For voters that are a smaller copy of a picture: its pixels to one of theirs. Lines come in the picture's
  // pixels.
  double picture_scale = 1;
  double vote_scale = 1;  // lines report their votes times this

  bool operator==(const Voters&) const = default;
};

struct HoughParams {
  Size size;
  // The angles of the lines' normals, in degrees from -180 to 180 and at most a half turn apart.
  double angle_min = 0, angle_max = 180, angle_step = 1;
  double rho_step = 1;     // pixels, at least 0.5
  uint32_t threshold = 0;  // a line has more votes than this
  int max_lines = 16;      // for each band
  // Bands of columns that are searched each on its own. Empty: the whole picture.
  std::vector<Span> bands;
  // For each row, the columns that may vote. Empty: all.
  std::vector<Span> visible;
  Voters voters;
  // Leaves out each peak that a stronger line, crossing it at a small angle, is enough to explain.
  bool drop_echoes = false;

  bool operator==(const HoughParams&) const = default;
};

class Hough {
 public:
  virtual ~Hough() = default;

  // Fills max_lines places for each band: the strongest lines first, then empty ones. Voters without
  // orientations do not read `bins`.
  virtual void run(ConstPlane bins, ConstPlane strength, Line* lines) = 0;
};

std::unique_ptr<Hough> make_hough(const DevicePtr& device, const HoughParams& params);

// Where a line enters and leaves a picture.
std::array<Point, 2> end_points(const Line& line, Size picture);

namespace hough {

// The tables that both back ends vote from.
struct Plan {
  explicit Plan(const HoughParams& params);

  Size size;
  Space space{};
  int max_lines;
  uint8_t floor, cap;
  uint32_t voting_bins = 0;  // bit b: orientation b votes at some angle
  std::vector<Angle> angles;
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
