#include "belt/edges/lookout.hpp"

#include "belt/record/measure.hpp"

namespace beltvision {
namespace {

// Taps grow with the belt, so that a sharper camera sees the same steps.
constexpr double kTapsPerWidth = 600, kStepReach = 0.02;
// In seconds.
constexpr double kSurveyEvery = 0.5, kLessonEvery = 0.24, kFollowEvery = 1, kPatience = 4;
constexpr size_t kLessons = 9;

Line line_along(const BeltFrame& belt, const Edge& edge) {
  const double cos = 1 / std::sqrt(1 + edge.slope * edge.slope);
  const double at_top = belt.origin.x + edge.offset - edge.slope * (belt.origin.y + belt.length_px / 2);
  return {.rho = static_cast<float>(at_top * cos),
          .cos = static_cast<float>(cos),
          .sin = static_cast<float>(-edge.slope * cos),
          .votes = 1};
}

int count_of(const Edges& edges) { return (edges.left ? 1 : 0) + (edges.right ? 1 : 0); }

bool are_clear(const Edges& edges, double least) {
  return edges.left && edges.right && std::min(edges.left->confidence, edges.right->confidence) >= least;
}

}  // namespace

probe::Job probe_job(const BeltFrame& belt, Size picture, const Edges& guesses) {
  probe::Job job{};
  job.pitch = clamped(static_cast<int>(std::lround(belt.width_px / kTapsPerWidth)), 1, probe::kMaxPitch);
  job.reach = clamped(static_cast<int>(kStepReach * belt.width_px / job.pitch), 3, probe::kMaxReach);
  const auto span = [](double from, double length, int side) {
    const int begin = clamped(static_cast<int>(std::lround(from + 0.5)), 0, side - 1);
    return Span{begin, clamped(static_cast<int>(std::lround(from + length + 0.5)), begin + 1, side)};
  };
  job.columns = span(belt.origin.x - kWidthWithMargins * belt.width_px / 2, kWidthWithMargins * belt.width_px,
                     picture.width);
  job.rows = span(belt.origin.y, belt.length_px, picture.height);
  for (int side = 0; side < probe::kSides; ++side)
    job.guesses[side] = line_along(belt, guesses.on(side).value_or(Edge{(side - 0.5) * belt.width_px}));
  return job;
}

Lookout::Lookout(const View& view, const Reference* reference, bool guards)
    : view_(&view), guards_(guards), track_(view.belt->width_px), aim_(reference) {
  // One that was made where no edge showed would find its own corners again. It still tells the aim.
  if (reference != nullptr && reference->shows_an_edge()) {
    reference_ = *reference;
  } else {
    learner_.emplace();
  }
}

void Lookout::use(const View& view, bool guards) {
  const bool resized = view.size != view_->size || view.belt->width_px != view_->belt->width_px;
  view_ = &view;
  guards_ = guards;
  if (!resized) return;
  stillness_ = {};
  lose_track();
}

void Lookout::lose_track() {
  track_ = EdgeTrack(view_->belt->width_px);
  next_survey_ = time_;
}

// An edge that is too faint to win votes is still probed where it was, or where it was calibrated.
probe::Job Lookout::next_job(std::optional<Duration> elapsed) {
  in_video_ = elapsed.has_value();
  time_ += to_seconds(elapsed.value_or(Duration{}));
  expected_ = in_video_ ? track_.expectation(time_) : Expectation{};
  return probe_job(*view_->belt, view_->size, expected_.edges);
}

// Lines that were learned outside the corners may be the guards, and the belt no wider than its corners.
double Lookout::usual_width() const {
  const double learned = reference_ ? reference_->width() : 1;
  return (guards_ ? std::min(learned, 1.0) : learned) * view_->belt->width_px;
}

std::optional<Surroundings::Belt> Lookout::belt_between(const Edges& edges) const {
  if (!edges.left && !edges.right) return std::nullopt;
  const auto [left, right] = both_offsets(edges, usual_width());
  return Surroundings::Belt{static_cast<float>(left / view_->belt->width_px),
                            static_cast<float>(right / view_->belt->width_px)};
}

Edges Lookout::edges_of(const Choice& choice, Log log) {
  const Edges edges = choice.edges(log);
  for (int side = 0; side < probe::kSides; ++side)
    lacks_[side] = edges.on(side) ? Lack::none : choice.lack(side);
  return edges;
}

// A reference that no longer fits must not hide edges that would be seen without it.
Edges Lookout::judge_all(const Readings& readings, const FoundCandidates* found, const Survey& survey,
                         float sway, Log log) {
  constexpr float kStale = 0.3F;
  const BeltFrame& belt = *view_->belt;
  const Edges edges = edges_of({{belt, readings.thumbnail, survey, reference(), sway, guards_},
                                readings,
                                expected_,
                                Choice::Lines::all,
                                found},
                               log);
  if (count_of(edges) == 2 || !reference_ || guards_ || survey.light.trust >= kStale) return edges;
  const Survey plain = survey_of(readings.thumbnail, nullptr, 0);
  const Setting setting{belt, readings.thumbnail, plain, nullptr, sway};
  const Choice choice(setting, readings, expected_, Choice::Lines::all, found);
  if (count_of(choice.edges()) <= count_of(edges)) return edges;
  log("the reference does not fit this light, so the lines are judged again without it");
  return edges_of(choice, log);
}

Sighting Lookout::sight_still(const Readings& readings, const FoundCandidates* found, Log log) {
  const Edges edges = judge_all(readings, found, survey_of(readings.thumbnail, reference(), 0), 0, log);
  if (!aim_.is_off_in(readings.thumbnail, belt_between(edges)))
    return {edges, measure_belt(*view_, edges, usual_width())};
  log("the edges are dropped: the surroundings have shifted from the reference, so the camera has moved");
  Sighting sighting{edges, measure_belt(*view_, {})};
  sighting.belt.state = BeltState::camera_moved;
  return sighting;
}

// While both edges are clear where they are expected, the other lines are judged only now and then.
Edges Lookout::choose(const Readings& readings, const FoundCandidates* found, Log log) {
  constexpr double kClear = 0.7;
  constexpr float kSafeLead = 2;
  const Setting setting{*view_->belt, readings.thumbnail, survey_, reference(), aim_.sway(), guards_};
  if (time_ < next_survey_ && expected_.edges.left && expected_.edges.right) {
    const Choice choice(setting, readings, expected_, Choice::Lines::expected, found);
    if (const Edges edges = edges_of(choice, log); are_clear(edges, kClear) && choice.lead() >= kSafeLead)
      return edges;
  }
  next_survey_ = time_ + kSurveyEvery;
  survey_ = survey_of(readings.thumbnail, reference(), nearest_whole(aim_.sway() * kCellsPerWidth));
  return judge_all(readings, found, survey_, aim_.sway(), log);
}

void Lookout::learn(const Readings& readings, const FoundCandidates* found, const Edges& edges) {
  constexpr double kTrusted = 0.5, kFitToLearn = 0.85;
  const BeltFrame& belt = *view_->belt;
  if (time_ < next_lesson_ || !aim_.is_confirmed_at(time_)) return;
  next_lesson_ = time_ + (learner_ ? kLessonEvery : kFollowEvery);
  if (!learner_) {
    if (are_clear(edges, kTrusted) && std::abs(aim_.sway()) * kCellsPerWidth < 1)
      follow_slowly(*reference_, belt, readings.thumbnail, edges);
    return;
  }
  // Each lesson is judged afresh too, so that a wrong first one does not confirm itself. The corners decide.
  Edges afresh = edges;
  if (reference_) {
    const Survey survey = survey_of(readings.thumbnail, nullptr, 0);
    afresh = Choice({belt, readings.thumbnail, survey}, readings, {}, Choice::Lines::all, found).edges();
  }
  const auto misfit = [&](const Edges& pair) {
    return pair.left && pair.right ? std::abs(pair.right->offset - pair.left->offset - belt.width_px)
                                   : belt.width_px;
  };
  const Edges& own = misfit(edges) < misfit(afresh) ? edges : afresh;
  // A load along an edge would be learned with it, so clear edges are waited for.
  if (time_ < kPatience ? !are_clear(own, kFitToLearn) || !are_clear(edges, kFitToLearn) : count_of(own) == 0)
    return;
  learner_->add(belt, readings.thumbnail, own);
  reference_ = learner_->reference(*view_);
  learned_ = std::make_shared<Reference>(*reference_);
  next_survey_ = time_;
  if (learner_->size() == kLessons) learner_.reset();
}

Sighting Lookout::sight(const Readings& readings, Log log, const FoundCandidates* found) {
  Sighting sighting = in_video_ ? sight_video(readings, found, log) : sight_still(readings, found, log);
  sighting.belt.left.lack = lacks_[0];
  sighting.belt.right.lack = lacks_[1];
  return sighting;
}

Sighting Lookout::sight_video(const Readings& readings, const FoundCandidates* found, Log log) {
  const BeltFrame& belt = *view_->belt;
  Edges edges = choose(readings, found, log);
  if (!runaway_.admits(belt, edges, time_) && (edges.left || edges.right)) {
    log("the edges are dropped: the belt has run far off, and these lines do not look like its return");
    edges = {};
    lacks_.fill(Lack::ran_away);
  }
  edges = track_.update(edges, time_);
  aim_.update(readings.thumbnail, belt_between(edges), time_, log);

  Sighting sighting{edges, measure_belt(*view_, aim_.has_moved() ? Edges{} : edges, usual_width(),
                                        aim_.sway() * belt.width_px)};
  if (aim_.has_moved()) {
    log("the edges are dropped: the camera is off its aim");
    sighting.belt.state = BeltState::camera_moved;
    runaway_ = {};  // it was not the belt that left
  } else {
    learn(readings, found, edges);
  }
  sighting.belt.still = stillness_.update(readings.thumbnail, time_);
  return sighting;
}

}  // namespace beltvision
