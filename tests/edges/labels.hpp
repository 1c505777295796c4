// Model-labelled corners on the edges of the belts that have no labels: far left, far right, near right, near
// left.
#pragma once

#include <array>

namespace beltvision::test {

using Corners = std::array<double, 8>;

struct OreView {
  const char* name;
  int left, top;  // of its 956 by 524 pixels in the mosaic
  Corners corners;
};

// Read off the mean of all frames. The belts wander by up to 2% of their width.
inline constexpr std::array<OreView, 4> kOreViews{{
    {"pellets", 0, 0, {104, 100, 527, 100, 952, 480, 98, 480}},
    {"fines", 962, 0, {95, 100, 478, 100, 843, 480, 54, 480}},
    {"limestone", 0, 528, {118, 100, 522, 100, 956, 480, 121, 480}},
    {"half-filled", 962, 528, {120, 100, 521, 100, 955, 480, 119, 480}},
}};

struct HardStill {
  const char* path;
  Corners corners;
};

// Those of mixed/ and quarry/ were proposed by the belt finder, and checked on the picture. In one-edge/, one
// side lies outside the picture.
inline constexpr std::array<HardStill, 29> kHardStills{{
    {"mixed/1777.jpg", {134, 233, 225, 157, 616, 375, 285, 655}},
    {"mixed/1822.jpg", {298, 93, 443, 83, 671, 334, 104, 374}},
    {"mixed/1827.jpg", {110, 31, 397, -6, 638, 529, 22, 608}},
    {"mixed/1842.jpg", {132, 5, 450, 30, 518, 585, -15, 543}},
    {"mixed/1847.jpg", {174, -28, 485, 30, 483, 568, -20, 474}},
    {"mixed/1877.jpg", {274, 212, 432, 209, 674, 456, 44, 466}},
    {"mixed/1887.jpg", {232, 58, 404, 41, 680, 358, 33, 421}},
    {"mixed/1907.jpg", {146, 30, 447, 22, 624, 572, -2, 589}},
    {"mixed/1912.jpg", {119, 31, 408, -4, 652, 531, 28, 607}},
    {"mixed/1917.jpg", {123, 31, 415, -1, 647, 539, 23, 607}},
    {"mixed/1922.jpg", {146, 30, 446, 22, 626, 572, -3, 590}},
    {"mixed/1932.jpg", {114, 31, 399, -17, 652, 507, 45, 608}},
    {"mixed/1937.jpg", {154, 33, 411, 3, 599, 607, 111, 664}},
    {"mixed/1942.jpg", {123, 22, 449, 31, 534, 608, 8, 595}},
    {"mixed/2062.jpg", {126, 12, 456, 31, 520, 608, 0, 578}},
    {"mixed/2173.jpg", {303, 90, 446, 84, 673, 344, 101, 371}},
    {"mixed/2178.jpg", {196, -11, 484, 29, 563, 560, -30, 477}},
    {"mixed/2213.jpg", {201, 205, 374, 199, 627, 430, -37, 452}},
    {"mixed/2217.jpg", {174, 10, 470, 30, 602, 586, -23, 543}},
    {"mixed/2223.jpg", {146, 30, 447, 21, 626, 568, -1, 586}},
    {"mixed/2228.jpg", {128, 31, 417, 5, 633, 552, 14, 608}},
    {"mixed/2233.jpg", {150, 34, 405, -1, 607, 607, 118, 673}},
    {"one-edge/img1.jpg", {700, 20, 1800, 20, 1800, 700, 700, 700}},
    {"one-edge/img2.jpg", {700, 20, 1800, 20, 1800, 700, 700, 700}},
    {"one-edge/img3.jpg", {-440, 20, 660, 20, 660, 700, -440, 700}},
    {"pulley/damage.jpeg", {125, 150, 672, 150, 672, 420, 125, 420}},
    {"pulley/no_damage.jpeg", {112, 100, 650, 90, 650, 365, 112, 372}},
    {"quarry/image_0.jpg", {417, 38, 817, 14, 944, 681, 372, 716}},
    {"quarry/image_1.jpg", {419, 38, 816, 14, 946, 681, 372, 716}},
}};

}  // namespace beltvision::test
