#include "belt/monitor/speed_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "belt/monitor/motion_watch.hpp"

namespace beltvision {
namespace {

constexpr double kSettlingSeconds = 1, kFewestPicturesASecond = 5;
constexpr double kEnoughFrames = 0.8, kSomeFrames = 0.1;  // shares
constexpr auto kGiveItMarks =
    "Bring the camera nearer, add light, raise the stream's bit rate, or paint marks on the belt at uneven "
    "distances.";

// Of the frames after the odometer has settled.
struct Trial {
  std::vector<double> speeds;  // that are not 0, in pixels a second
  int frames = 0, resting = 0, torn = 0;

  [[nodiscard]] double share(size_t count) const { return static_cast<double>(count) / frames; }
};

Trial tried(MotionWatch& watch, Device& cpu, std::span<const TimedLuma> frames, double settling) {
  Trial trial;
  Duration last = frames.front().time;
  for (const auto& [luma, time] : frames) {
    cpu.deliver({watch.start(cpu, luma, std::max(time - std::exchange(last, time), Duration{}))});
    (void)watch.finish(std::nullopt);
    if (to_seconds(time - frames.front().time) < settling) continue;
    ++trial.frames;
    const Measure speed = watch.odometer().speed();
    if (speed.value_or(0) != 0) trial.speeds.push_back(speed.value_or(0));
    trial.resting += speed == 0.0 ? 1 : 0;
    trial.torn += watch.odometer().is_torn() ? 1 : 0;
  }
  return trial;
}

SpeedCheck unreadable(const Trial& trial, double rate) {
  const double share = trial.share(trial.speeds.size() + trial.resting);
  if (trial.share(trial.torn) > kSomeFrames) {
    return {.share = share,
            .finding = "several speeds fit, as on a belt whose pattern repeats",
            .cure = "Paint marks on the belt at uneven distances. Items on it serve too."};
  }
  if (rate < kFewestPicturesASecond) {
    return {.share = share,
            .finding = fmt::format("no speed shows at {:.1f} frames a second", rate),
            .cure = "Raise the camera's frame rate, or calibrate a longer stretch."};
  }
  return {.share = share,
          .finding = "nothing shows whether the belt runs, for it is too smooth, too dark or too far away",
          .cure = fmt::format("The speed may still be read while items pass. {}", kGiveItMarks)};
}

}  // namespace

SpeedCheck check_speed(const View& view, std::span<const TimedLuma> frames) {
  const DevicePtr cpu = open_cpu();
  MotionWatch watch(cpu, view);
  if (!watch.has_room())
    return {.finding = "the stretch is too small in the picture to show a speed",
            .cure = "Calibrate a longer stretch, or bring the camera nearer."};
  const double seconds = frames.empty() ? 0 : to_seconds(frames.back().time - frames.front().time);
  if (frames.size() < 4 || seconds < kSettlingSeconds)
    return {.finding = "there is too little video to tell a speed",
            .cure = "Calibrate on a few seconds of video of the running belt."};

  // A slow camera needs longer to settle.
  const double rate = static_cast<double>(frames.size() - 1) / seconds;
  Trial trial = tried(watch, *cpu, frames, at_most(at_least(kSettlingSeconds, 4 / rate), 0.75 * seconds));
  const double share = trial.share(trial.speeds.size() + trial.resting);
  if (trial.share(trial.speeds.size()) < kSomeFrames) {
    if (trial.share(trial.resting) < 0.5) return unreadable(trial, rate);
    return {SpeedCheck::Verdict::at_rest, std::nullopt, share, "the belt is at rest",
            "Check again while it runs."};
  }
  const auto middle = trial.speeds.begin() + std::ssize(trial.speeds) / 2;
  std::nth_element(trial.speeds.begin(), middle, trial.speeds.end());
  const double widths = *middle / view.belt.value().width_px;
  return {SpeedCheck::Verdict::moving, widths, share,
          fmt::format("the belt runs {:.2g} times its width a second, which shows in {:.0f}% of the frames",
                      std::abs(widths), 100 * share),
          share < kEnoughFrames ? kGiveItMarks : ""};
}

}  // namespace beltvision
