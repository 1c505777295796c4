// "beltvision report": a page from results, baselines or outcomes.
#include "cli/regression/baseline.hpp"
#include "cli/regression/content.hpp"
#include "cli/regression/identity.hpp"
#include "cli/regression/outcome_file.hpp"
#include "cli/regression/playback.hpp"
#include "cli/regression/results.hpp"
#include "cli/regression/single_run.hpp"
#include "cli/regression/wording.hpp"
#include "support/warning.hpp"

namespace beltvision::cli::regression {
namespace {

constexpr size_t kMaxCameras = 1000;

bool is_record(const Json& line) { return content_of(line) == Content::records; }

// Records know their recording only by name, and it may have been renamed.
void warn_of_other_source(const JsonLines& lines, const Path& recording) {
  const Path source = text_of(member(lines.object(), "source"));
  if (source.empty() || source.filename() == recording.filename()) return;
  warn("{} was made from {}, so the pictures of {} may not fit.", lines.name(), printable(source.string()),
       recording.string());
}

// From the current line on. A run for each camera.
std::vector<Outcome> read_records(JsonLines& lines, const Path& recording) {
  if (!recording.empty()) warn_of_other_source(lines, recording);
  std::map<std::string, SingleRun> cameras;
  do {
    const Json record = lines.object();
    if (record.is_null() && lines.lacks_line_end()) {
      warn("the last line of {} is cut short, and is left out.", lines.name());
      break;
    }
    refuse_newer_format(fmt::format("Line {} of {}", lines.number(), lines.name()),
                        number_of(member(record, "schema")).value_or(0), kRecordSchema, "Update beltvision.",
                        "schema");
    if (!is_record(record) || member(record, "schema") != kRecordSchema)
      throw InputError("Line {} of {} is not a record. Correct or remove it.", lines.number(), lines.name());
    cameras[text_of(member(record, "camera"))].add(record);
    if (cameras.size() > kMaxCameras)
      throw InputError("{} has more than {} cameras. Split it.", lines.name(), kMaxCameras);
  } while (lines.advance());
  std::vector<Outcome> runs;
  runs.reserve(cameras.size());
  for (const auto& [camera, run] : cameras)
    runs.push_back(run.outcome(camera.empty() ? lines.name() : fmt::format("{}: {}", lines.name(), camera)));
  return runs;
}

Outcome read_baseline(const std::string& name, const Path& recording) {
  std::ifstream file(name, std::ios::binary);
  BaselineReader reader(file, name);
  if (!recording.empty() &&
      !same_input(reader.made_with(), {{"input", identify_input(recording, "", {}).get()}})) {
    throw InputError("{} was made from another file than {}. Give that one as --recording.", name,
                     recording.string());
  }
  SingleRun run;
  while (const std::optional<BaselineFrame> frame = reader.next()) run.add(frame->record);
  Outcome outcome = run.outcome(name);
  outcome.tables.push_back(made_with_table({{"Baseline", reader.made_with()}}));
  return outcome;
}

// Each shard of a check lists the recordings of the others as skipped.
class Merger {
 public:
  void add(Outcome outcome) {
    if (outcome.status == Status::skipped) {
      skipped_.try_emplace(outcome.name, outcome);
    } else {
      results_.add(std::move(outcome));
    }
  }

  Results finish() && {
    for (const Outcome& outcome : results_.in_order()) skipped_.erase(outcome.name);
    for (auto& entry : skipped_) results_.add(std::move(entry.second));
    return std::move(results_);
  }

 private:
  Results results_;
  std::map<std::string, Outcome> skipped_;
};

// Outcomes go to the merger, and runs are returned.
std::vector<Outcome> read_file(const std::string& name, const Path& recording, Merger& merger) {
  std::ifstream file(name, std::ios::binary);
  if (!file) throw FileError::reading(name, "file of results", errno);
  JsonLines lines(file, name);
  if (!lines.advance()) throw InputError("{} is empty. Give the results of \"beltvision run -o\".", name);
  const Json first = lines.object();
  if (is_record(first)) return read_records(lines, recording);
  if (is_baseline_header(first)) return {read_baseline(name, recording)};
  if (!is_outcome(first)) {
    throw InputError(
        "{} does not hold records as JSON Lines. Write them with \"beltvision run -o results.jsonl\".", name);
  }
  do {
    merger.add(read_outcome(lines));
  } while (lines.advance());
  return {};
}

}  // namespace

void report(const ReportOptions& options) {
  const Path page_path =
      options.page.empty() ? Path(options.files.front()).replace_extension(".html") : options.page;
  std::vector<Path> taken(options.files.begin(), options.files.end());
  taken.push_back(options.recording);
  Output junit(options.junit, "JUnit file", taken);
  taken.push_back(options.junit);
  Output page(page_path, "report", taken);

  Merger merger;
  for (const std::string& name : options.files) {
    std::vector<Outcome> runs = read_file(name, options.recording, merger);
    if (!options.recording.empty()) {
      if (options.files.size() != 1 || runs.size() != 1)
        throw InputError("--recording goes with the records of one run. Give one such file.");
      show_pictures(runs.front().exhibits, options.recording, options.bit_depth);
    }
    if (junit.wanted() && !runs.empty())
      throw InputError("{} holds no verdicts for --junit. Give the --outcomes of \"beltvision check\".",
                       name);
    for (Outcome& run : runs) merger.add(std::move(run));
  }
  const Results results = std::move(merger).finish();
  if (junit.wanted()) junit.write(junit_xml(results));
  page.write(page_html(results));
  junit.publish();
  page.publish();
  for (const Outcome& outcome : results.in_order()) {
    if (outcome.status <= Status::different) print_outcome(outcome);
  }
  fmt::print("{}Wrote {}\n", results.count(Status::run) > 0 ? "" : results.totals() + ". ",
             page_path.string());
}

}  // namespace beltvision::cli::regression
