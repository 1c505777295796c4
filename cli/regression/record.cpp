#include <fstream>

#include "cli/regression/baseline.hpp"
#include "cli/regression/identity.hpp"
#include "cli/regression/jobs.hpp"
#include "cli/regression/playback.hpp"
#include "cli/regression/wording.hpp"
#include "support/text.hpp"

namespace beltvision::cli::regression {
namespace {

namespace fs = std::filesystem;

// Null if there is no baseline worth keeping.
Json earlier_run(const Path& baseline) {
  std::ifstream file(baseline, std::ios::binary);
  try {
    return BaselineReader(file, baseline).made_with();
  } catch (const NewerFormat&) {
    throw;
  } catch (const InputError&) {
    return nullptr;
  }
}

// A record that was killed could not remove its own.
void remove_drafts(const Path& baseline) {
  const std::string start = baseline.filename().string() + '.';
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(baseline.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(start) && name.ends_with(".part") &&
        name.find_first_not_of("0123456789", start.size()) == name.rfind('.')) {
      fs::remove(entry.path(), ignored);
    }
  }
}

}  // namespace

Outcome record_one(Job job) {
  const Path& baseline = job.recording.baseline;
  const Json earlier = job.options.replace ? Json() : earlier_run(baseline);
  if (!earlier.is_null() && !same_input(earlier, job.identified())) {
    throw InputError(
        "The baseline {} was made from another file of this name. To keep both, name them by their folders "
        "with --root. If this file takes the other's place, add --replace.",
        baseline.string());
  }
  fs::create_directories(baseline.parent_path());
  DraftFile draft(baseline, "baseline");
  std::ofstream file(draft.path(), std::ios::binary);
  const auto require_written = [&] {
    if (!file) throw std::runtime_error(FileError::writing(baseline, "baseline", errno).what());
  };

  Outcome outcome{.status = Status::recorded};
  std::optional<BaselineWriter> writer;
  analyse(job.recording.path, job.options.analysis, job.stop, [&](const AnalysedFrame& frame) {
    if (!writer) {
      job.made_with.update({{"decoder", frame.decoder}, {"backend", frame.backend}});
      writer.emplace(file, job.identified());
    }
    writer->add(frame.luma, frame.json);
    require_written();
    ++outcome.frames;
    ++job.frames_done;
    return Luma::plausible;
  });
  writer.value().finish();
  file.close();
  require_written();
  draft.publish();
  remove_drafts(fs::weakly_canonical(baseline));
  outcome.message = fmt::format("{}, in {}", counted(outcome.frames, "frame"), baseline.string());
  if (!earlier.is_null()) outcome.notes = setup_changes(earlier, job.made_with);
  return outcome;
}

}  // namespace beltvision::cli::regression
