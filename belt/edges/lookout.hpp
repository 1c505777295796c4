// Turns the probe's readings of each frame into the belt's edges and state.
#pragma once

#include "belt/edges/aim.hpp"
#include "belt/edges/learning.hpp"
#include "belt/edges/runaway.hpp"
#include "belt/edges/stillness.hpp"
#include "belt/edges/track.hpp"
#include "belt/record/record.hpp"
#include "support/duration.hpp"

namespace beltvision {

struct Sighting {
  Edges edges;
  BeltRecord belt;
};

// What is asked of the probe for every frame of a view, without the job's pointers. The guesses are the
// calibrated edges.
probe::Job probe_job(const BeltFrame& belt, Size picture, const Edges& guesses = {});

class Lookout {
 public:
  // The view must have a belt, and outlive this. Without a reference, one is learned from the first seconds
  // of video.
  Lookout(const View& view, const Reference* reference, bool guards);

  // Goes on with another view of the same stretch, and still knows the belt and the camera's right aim.
  void use(const View& view, bool guards);
  // The next frame does not follow from the last, as after a seek.
  void lose_track();

  // What to ask of the probe for the next frame. `elapsed` is the time since the last frame, and null for a
  // picture of its own, unrelated to any other.
  [[nodiscard]] probe::Job next_job(std::optional<Duration> elapsed);
  // From what the probe then read. `found` only saves time.
  Sighting sight(const Readings& readings, Log log = {}, const FoundCandidates* found = nullptr);
  // What it has learned of a belt that came without a reference, or null.
  [[nodiscard]] const std::shared_ptr<const Reference>& learned() const { return learned_; }

 private:
  [[nodiscard]] const Reference* reference() const { return reference_ ? &*reference_ : nullptr; }
  [[nodiscard]] double usual_width() const;
  [[nodiscard]] std::optional<Surroundings::Belt> belt_between(const Edges& edges) const;
  [[nodiscard]] Sighting sight_still(const Readings& readings, const FoundCandidates* found, Log log);
  [[nodiscard]] Sighting sight_video(const Readings& readings, const FoundCandidates* found, Log log);
  [[nodiscard]] Edges edges_of(const Choice& choice, Log log);
  [[nodiscard]] Edges judge_all(const Readings& readings, const FoundCandidates* found, const Survey& survey,
                                float sway, Log log);
  [[nodiscard]] Edges choose(const Readings& readings, const FoundCandidates* found, Log log);
  void learn(const Readings& readings, const FoundCandidates* found, const Edges& edges);

  const View* view_;
  bool guards_;
  std::optional<Reference> reference_;
  std::shared_ptr<const Reference> learned_;
  std::optional<Learner> learner_;  // while it still learns
  bool in_video_ = false;
  double time_ = 0;  // seconds
  double next_survey_ = 0, next_lesson_ = 0;
  Survey survey_;
  std::array<Lack, probe::kSides> lacks_{};
  Expectation expected_;
  Runaway runaway_;
  EdgeTrack track_;
  Aim aim_;
  Stillness stillness_;
};

}  // namespace beltvision
