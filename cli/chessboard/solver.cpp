#include "cli/chessboard/solver.hpp"

#include <opencv2/calib3d.hpp>

#include "kernels/core/error.hpp"

namespace {

using namespace beltvision;

constexpr size_t kMinBoards = 4;
constexpr double kMinTiltDegrees = 10, kMaxErrorPixels = 3;

struct Views {
  std::vector<std::vector<cv::Point3f>> on_board;
  std::vector<std::vector<cv::Point2f>> in_picture;
};

Views find_boards(std::span<const ConstPlane> pictures, Size board) {
  std::vector<cv::Point3f> grid;
  for (int y = 0; y < board.height; ++y) {
    for (int x = 0; x < board.width; ++x) grid.emplace_back(x, y, 0);
  }
  Views views;
  for (const ConstPlane& picture : pictures) {
    const cv::Mat grey(picture.height, picture.width, CV_8U, const_cast<uint8_t*>(picture.data),
                       picture.pitch);
    std::vector<cv::Point2f> corners;
    if (!cv::findChessboardCornersSB(grey, {board.width, board.height}, corners)) continue;
    views.on_board.push_back(grid);
    views.in_picture.push_back(std::move(corners));
  }
  if (views.on_board.size() < kMinBoards) {
    throw InputError(
        "A board with {}x{} inner corners was found in {} of {} pictures, and {} are needed. Count where "
        "four squares meet, and keep the whole board sharp and in view.",
        board.width, board.height, views.on_board.size(), pictures.size(), kMinBoards);
  }
  return views;
}

// The greatest angle between two of the boards.
double tilt_among(const std::vector<cv::Mat>& rotations) {
  std::vector<cv::Vec3d> normals;
  double least_cos = 1;
  for (const cv::Mat& rotation : rotations) {
    cv::Matx33d turn;
    cv::Rodrigues(rotation, turn);
    normals.push_back(turn * cv::Vec3d(0, 0, 1));
    for (const cv::Vec3d& other : normals)
      least_cos = std::min(least_cos, std::abs(other.dot(normals.back())));
  }
  return degrees(std::acos(least_cos));
}

double reach_of(const Views& views, cv::Size size) {
  const cv::Point2f middle = cv::Point2f(size) / 2;
  double reach = 0;
  for (const auto& corners : views.in_picture) {
    for (const cv::Point2f corner : corners)
      reach = std::max(reach, cv::norm(corner - middle) / cv::norm(middle));
  }
  return reach;
}

}  // namespace

void beltvision_measure_lens(std::span<const ConstPlane> pictures, Size board, bool fisheye,
                             cli::LensMeasurement& result) {
  const Views views = find_boards(pictures, board);
  const cv::Size size(pictures.front().width, pictures.front().height);
  cv::Mat camera;
  cv::Mat coefficients;
  std::vector<cv::Mat> rotations;
  std::vector<cv::Mat> shifts;
  double error = NAN;
  try {
    // The higher terms are left out: a few views do not fix them, and they run wild outside the boards.
    error = fisheye ? cv::fisheye::calibrate(
                          views.on_board, views.in_picture, size, camera, coefficients, rotations, shifts,
                          cv::fisheye::CALIB_RECOMPUTE_EXTRINSIC | cv::fisheye::CALIB_FIX_SKEW |
                              cv::fisheye::CALIB_FIX_K3 | cv::fisheye::CALIB_FIX_K4)
                    : cv::calibrateCamera(views.on_board, views.in_picture, size, camera, coefficients,
                                          rotations, shifts, cv::CALIB_FIX_K3);
  } catch (const cv::Exception&) {  // the views are degenerate, which the next check reports
    rotations.clear();
  }
  if (!(tilt_among(rotations) >= kMinTiltDegrees))
    throw InputError(
        "The boards all face the same way, which does not fix the lens. Tilt the board between pictures.");
  if (!(error <= kMaxErrorPixels)) {
    throw InputError(
        "The best {} model misses the corners by {:.1f} pixels. Use a flat board, and try {} --fisheye.",
        fisheye ? "fisheye" : "pinhole", error, fisheye ? "without" : "with");
  }
  cv::FileStorage file(".yaml", cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
  file << "image_width" << size.width << "image_height" << size.height << "distortion_model"
       << (fisheye ? "fisheye" : "pinhole") << "camera_matrix" << camera << "distortion_coefficients"
       << coefficients << "error_px" << error;
  result = {static_cast<int>(views.on_board.size()), error, reach_of(views, size),
            file.releaseAndGetString()};
}
