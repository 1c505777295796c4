#include <fstream>

#include "belt/record/text.hpp"
#include "cli/regression/baseline.hpp"
#include "cli/regression/compare.hpp"
#include "cli/regression/evidence.hpp"
#include "cli/regression/identity.hpp"
#include "cli/regression/jobs.hpp"
#include "cli/regression/playback.hpp"
#include "cli/regression/run_comparison.hpp"
#include "cli/regression/wording.hpp"
#include "support/text.hpp"

namespace beltvision::cli::regression {
namespace {

void mark_tiles(Panel& panel, const LumaHash& expected, const LumaHash& actual) {
  const LumaHash::Tiles tiles = actual.differences_from(expected);
  for (int tile = 0; tile < LumaHash::kTiles && !tiles.all(); ++tile) {
    if (!tiles[tile]) continue;
    const auto [left, right] = actual.columns_of(tile);
    const auto [top, bottom] = actual.rows_of(tile);
    const std::array corners{left, top, right - 1, top, right - 1, bottom - 1, left, bottom - 1};
    panel.shapes.push_back({"tile", "The decoded picture differs here", {corners.begin(), corners.end()}});
  }
}

// The items are most of a record, and of a frame without differences only their number is shown.
Json with_blank_items(Record record) {
  const size_t items = std::exchange(record.items, {}).size();
  std::string text;
  append_json(text, record);
  Json brief = Json::parse(text);
  if (items > 0) brief["items"] = Json(items, nullptr);
  return brief;
}

class Checker {
 public:
  Checker(std::istream& baseline, Job& job)
      : job_(job), tolerances_(job.options.tolerances), reader_(baseline, job.recording.baseline) {}

  Luma add(const AnalysedFrame& frame) {
    if (runs_.frames() == 0) job_.made_with.update({{"decoder", frame.decoder}, {"backend", frame.backend}});
    if (reader_.skip(frame.luma, frame.json)) {
      const Json same = with_blank_items(*frame.record);
      std::vector<Difference> none;
      runs_.add(same, same, none);
    } else if (const std::optional<BaselineFrame> expected = reader_.next()) {
      compare(*expected, {frame.luma, Json::parse(frame.json)}, frame.picture);
    } else {
      runs_.add_unmatched(nullptr, Json::parse(frame.json));
    }
    ++job_.frames_done;
    // It may be damage that no header shows.
    return other_pictures_ > 0 && same_input(reader_.made_with(), job_.identified()) ? Luma::unexpected
                                                                                     : Luma::plausible;
  }

  Outcome finish() {
    while (const std::optional<BaselineFrame> expected = reader_.next())
      runs_.add_unmatched(expected->record, nullptr);
    Outcome outcome = runs_.finish();
    outcome.notes = setup_changes(reader_.made_with(), job_.identified());
    if (!tolerances_ && !outcome.notes.empty()) {
      outcome.status = Status::different;
      if (outcome.differing_frames == 0) outcome.message += " But the baseline is out of date.";
    }
    if (const std::string note = picture_note(); !note.empty()) outcome.notes.push_back(note);
    if (wants_page()) illustrate(outcome);
    return outcome;
  }

 private:
  struct Shown {
    Exhibit exhibit;
    Picture picture;
  };

  [[nodiscard]] bool wants_page() const {
    return !job_.options.page.empty() || !job_.options.outcomes.empty();
  }

  void compare(const BaselineFrame& expected, const BaselineFrame& actual, const Picture& picture) {
    const int64_t index = runs_.frames();
    std::vector<Difference> differences = compare_records(expected.record, actual.record, tolerances_);
    if (const LumaHash::Tiles tiles = actual.luma.differences_from(expected.luma); tiles.any()) {
      const Size was = expected.luma.size;
      const Size is = actual.luma.size;
      const std::string place = was == is ? actual.luma.place_of(tiles)
                                          : fmt::format("where it was {}×{} and is {}×{}", was.width,
                                                        was.height, is.width, is.height);
      if (other_pictures_++ == 0) first_other_picture_ = fmt::format("frame {}, {}", index, place);
      if (!tolerances_)
        differences.insert(differences.begin(), {.field = "luma", .detail = "differs " + place});
    }
    const double severity = runs_.add(expected.record, actual.record, differences);
    if (differences.empty() || !wants_page()) return;
    worst_.offer(severity, seconds_of(actual.record), [&] {
      Exhibit exhibit = side_by_side(index, expected.record, actual.record, std::move(differences));
      mark_tiles(exhibit.panels.back(), expected.luma, actual.luma);
      return Shown{std::move(exhibit), copy_of(picture)};
    });
  }

  [[nodiscard]] std::string picture_note() const {
    const bool same_file = same_input(reader_.made_with(), job_.made_with);
    if (other_pictures_ == 0)
      return same_file ? ""
                       : "The file has changed, but the frames that both runs have decode to the same luma.";
    const std::string where = fmt::format("The decoded picture differs in {}, first in {}.",
                                          counted(other_pictures_, "frame"), first_other_picture_);
    if (!same_file) return "This is not the file that the baseline was made from. " + where;
    const std::string was = text_of(member(reader_.made_with(), "decoder"));
    const std::string is = text_of(member(job_.made_with, "decoder"));
    return fmt::format(
        "The decoder has changed, for the file is the same: {}. {}",
        was == is ? "it may be another version of it" : fmt::format("it was {}, and is {}", was, is), where);
  }

  void illustrate(Outcome& outcome) const {
    outcome.timeline = runs_.timeline();
    outcome.tables = {made_with_table({{"Baseline", reader_.made_with()}, {"This run", job_.made_with}})};
    for (const auto& entry : worst_.entries())
      show_picture(outcome.exhibits.emplace_back(entry.kept.exhibit), entry.kept.picture);
  }

  Job& job_;
  std::optional<Tolerances> tolerances_;
  BaselineReader reader_;
  int64_t other_pictures_ = 0;
  std::string first_other_picture_;
  RunComparison runs_{tolerances_};
  WorstFrames<Shown> worst_;
};

}  // namespace

Outcome check_one(Job job) {
  const Path& baseline = job.recording.baseline;
  std::ifstream file(baseline, std::ios::binary);
  if (!file && errno != ENOENT) throw FileError::reading(baseline, "baseline", errno);
  if (!file) {
    throw InputError(
        "It has no baseline: {} does not exist. Make one with \"beltvision record\", or give the --root that "
        "it was recorded with.",
        baseline.string());
  }
  // Damage near the end should not wait for hours of video, nor first show as differences.
  verify_baseline(file, baseline);
  file.clear();
  file.seekg(0);
  Checker checker(file, job);
  analyse(job.recording.path, job.options.analysis, job.stop,
          [&](const AnalysedFrame& frame) { return checker.add(frame); });
  return checker.finish();
}

}  // namespace beltvision::cli::regression
