#include "belt/items/odometer.hpp"

namespace beltvision {
namespace {

constexpr double kSpeedSeconds = 0.3;  // speed is a mean over this time, and outlives its evidence no longer
// A belt that creeps is watched longer, until it has made this many samples.
constexpr double kSlowSeconds = 1.5, kSlowWay = 40;
constexpr double kMaxReferenceSeconds = 2;
// In samples. Nearer than this to no shift, what stands still in the picture pulls a reading toward it.
constexpr int kClearShift = 5;
constexpr double kMaxSideways = 0.4 * motion::kLaneWidth;
constexpr int kSpareReach = 48;

class Agreement {
 public:
  Agreement(std::span<const int32_t> values, const motion::Layout& layout)
      : middle_(&values[values.size() / 2]),
        reach_(static_cast<int>(values.size() / 2)),
        places_(layout.lanes * layout.samples) {}

  // How alike the pictures are as they lie, up to 1.
  [[nodiscard]] double likeness() const { return middle_[0] / places_; }

  // The shift between the two pictures, if they show one. `usual_likeness` is that of the running belt.
  [[nodiscard]] Measure peak(Measure expected, Measure usual_likeness) const {
    const int best = best_within({-reach_ + 1, reach_});
    if (expected && std::abs(*expected) < reach_) {
      const double slack = 3 + 0.15 * std::abs(*expected);
      const int likely = best_within({at_least(static_cast<int>(*expected - slack), -reach_ + 1),
                                      at_most(static_cast<int>(*expected + slack) + 1, reach_)});
      // Cleats, or items in even rows, match at several shifts.
      if (moved(likely) > 0.7 * moved(best) && stands_out(likely, kIfExpected)) return summit(likely);
    }
    // A shadow that passes over a belt at rest stands out too, but is far weaker than the belt.
    if (stands_out(best, 1) && moved(best) > 0.25 * middle_[0]) return summit(best);
    // Dirt and shadows over a plain belt that runs look a little like a belt at rest.
    const bool slowed = expected && std::abs(*expected) < kClearShift;
    const double least = kIfExpected * kAtRestShare;
    const double needed = slowed ? least : clamped(3 * usual_likeness.value_or(1), least, kAtRestShare);
    return likeness() > needed ? Measure(summit(0)) : std::nullopt;
  }

 private:
  static constexpr double kAtRestShare = 0.4, kSureShare = 0.25;
  static constexpr double kOverOtherShifts = 6, kOverChance = 5;
  static constexpr double kIfExpected = 0.5;  // of the evidence is enough

  // Dirt, glare and fixed shadows agree as well with a shift as with its opposite, and so cancel here.
  [[nodiscard]] int moved(int shift) const { return middle_[shift] - middle_[-shift]; }

  [[nodiscard]] int best_within(Span shifts) const {
    int best = shifts.begin;
    int most = moved(best);
    for (int shift = shifts.begin; shift < shifts.end; ++shift) {
      if (moved(shift) <= most) continue;
      best = shift;
      most = moved(shift);
    }
    return best;
  }

  [[nodiscard]] double mean_moved() const {
    int sum = 0;
    for (int shift = 1; shift <= reach_; ++shift) sum += std::abs(moved(shift));
    return 1.0 * sum / reach_;
  }

  [[nodiscard]] bool stands_out(int shift, double demand) const {
    return moved(shift) > kSureShare * places_ || (moved(shift) > demand * kOverOtherShifts * mean_moved() &&
                                                   moved(shift) > kOverChance * std::sqrt(places_));
  }

  [[nodiscard]] double summit(int shift) const {
    while (shift + 1 < reach_ && middle_[shift + 1] > middle_[shift]) ++shift;
    while (shift - 1 > -reach_ && middle_[shift - 1] > middle_[shift]) --shift;
    const auto at = [&](int step) { return static_cast<float>(middle_[shift + step]); };
    return shift + static_cast<double>(peak_offset(at(-1), at(0), at(1)));
  }

  const int32_t* middle_;
  int reach_;
  double places_;
};

}  // namespace

Measure Odometer::expected_offset(Duration elapsed) const {
  return speed_ ? Measure(offset_ + *speed_ * to_seconds(elapsed)) : std::nullopt;
}

int Odometer::reach(Duration elapsed) const {
  const int most = layout_.samples / 2 - 1;
  const Measure expected = expected_offset(elapsed);
  if (!expected || seconds_lost_ > 0) return most;
  return static_cast<int>(at_most<double>(1.5 * std::abs(*expected) + kSpareReach, most));
}

Odometer::Reading Odometer::read(std::span<const int32_t> agreement, Duration elapsed, double sideways) {
  const double seconds = to_seconds(elapsed);
  const Measure expected = expected_offset(elapsed);
  const bool out_of_reach = expected && std::abs(*expected) > layout_.samples / 2.0;
  const Agreement match(agreement, layout_);
  const Measure offset = out_of_reach ? std::nullopt : match.peak(expected, usual_likeness_);
  if (!offset) {
    offset_ = age_ = sideways_ = 0;
    open_leg_ = {};
    seconds_lost_ += seconds;
    if (seconds_lost_ > kSpeedSeconds) {
      speed_.reset();
      leg_count_ = 0;
    }
    return {std::nullopt, true};
  }

  const double shift = *offset - offset_;
  seconds_lost_ = 0;
  offset_ = *offset;
  age_ += seconds;
  sideways_ += sideways;
  // Slanted edges that move sideways seem to move along. Unless that is so in every frame, speed can do
  // without.
  const bool jumped = std::abs(sideways) > kMaxSideways;
  if (std::exchange(jumped_, jumped) || !jumped)
    open_leg_ = {open_leg_.samples + shift, open_leg_.seconds + seconds};
  if (std::abs(offset_) >= kClearShift) usual_likeness_ = match.likeness();
  const double due = std::abs(speed_.value_or(0)) * open_leg_.seconds;
  const bool halted = due >= 0.5 && std::abs(open_leg_.samples) < 0.15 * due;
  const bool clear =
      halted || at_least(std::abs(offset_), due) >= kClearShift || open_leg_.seconds >= kSpeedSeconds;
  if (clear && open_leg_.seconds >= kSlowSeconds / static_cast<double>(legs_.size()))
    note_leg(std::exchange(open_leg_, {}));
  // A reference is kept for a while, because each new one adds the error of a reading.
  const bool renew = std::abs(offset_) >= at_least(layout_.samples / 20, 4 * kClearShift) ||
                     age_ >= kMaxReferenceSeconds || std::abs(sideways_) > kMaxSideways;
  if (renew) offset_ = age_ = sideways_ = 0;
  return {shift * layout_.sample_rows, renew};
}

void Odometer::note_leg(Leg leg) {
  legs_[leg_count_++ % legs_.size()] = leg;
  Leg sum;
  for (size_t back = 1; back <= at_most(leg_count_, legs_.size()); ++back) {
    const Leg& earlier = legs_[(leg_count_ - back) % legs_.size()];
    if (sum.seconds >= 0.99 * kSpeedSeconds) {
      const bool steady = std::abs(earlier.samples - sum.samples / sum.seconds * earlier.seconds) <
                          at_most(0.2 * std::abs(earlier.samples) + 0.3, 1.0);
      if (!steady || std::abs(sum.samples) >= kSlowWay || sum.seconds >= kSlowSeconds) break;
    }
    sum = {sum.samples + earlier.samples, sum.seconds + earlier.seconds};
  }
  speed_ = sum.samples / sum.seconds;
}

Measure Odometer::speed() const { return speed_ ? Measure(*speed_ * layout_.sample_rows) : std::nullopt; }

}  // namespace beltvision
