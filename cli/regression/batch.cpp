// record and check, over all their recordings.
#include <chrono>
#include <mutex>

#include "cli/live/gpus.hpp"
#include "cli/regression/identity.hpp"
#include "cli/regression/jobs.hpp"
#include "cli/regression/playback.hpp"
#include "cli/regression/results.hpp"
#include "cli/regression/wording.hpp"
#include "cli/regression/workers.hpp"
#include "kernels/core/gpu.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace beltvision::cli::regression {
namespace {

namespace fs = std::filesystem;

using Work = Outcome (*)(Job);

BatchOptions with_cores_shared(BatchOptions options, size_t recordings) {
  constexpr int kMostByDefault = 8;
  const auto cores = static_cast<int>(g_get_num_processors());
  if (options.jobs == 0) options.jobs = std::min(cores, kMostByDefault);
  options.jobs = static_cast<int>(std::min<size_t>(options.jobs, recordings));
  if (options.analysis.threads == 0)
    options.analysis.threads = std::clamp(cores / options.jobs, 1, kMostByDefault);
  options.analysis.decoders.shared_by = options.jobs;
  return options;
}

// With a context each, recordings would take turns on the card. A network's lines all take its primary one.
std::shared_ptr<Gpu> gpu_to_share(const AnalysisSettings& analysis) {
  const bool has_network = analysis.line->model && is_network(analysis.line->model->path());
  if (analysis.backend == "cpu" || has_network || !probe_gpu(0).usable) return nullptr;
  return std::make_shared<Gpu>(0);
}

Outcome with_enough_decoders(Work work, const Job& job) {
  try {
    return work(job);
  } catch (const NeedsOneDecoder&) {
    BatchOptions options = job.options;
    options.analysis.decoders.count = 1;
    return work({job.recording, options, job.made_with, job.input, job.stop, job.frames_done});
  }
}

Outcome attempt(Work work, Job job) {
  const auto start = std::chrono::steady_clock::now();
  const Recording& recording = job.recording;
  Outcome outcome;
  try {
    if (job.stop.stop_requested()) throw Interrupted();
    job.input = identify_input(recording.path, recording.name, job.stop);
    outcome = with_enough_decoders(work, job);
  } catch (const InputError& error) {
    outcome = {.status = Status::bad_input, .message = error.what()};
  } catch (const fs::filesystem_error& error) {
    outcome = {.status = Status::bad_input, .message = error.what()};
  } catch (const std::exception& error) {
    outcome = {.status = Status::failed, .message = error.what()};
  }
  outcome.name = recording.name;
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

std::vector<Outcome> unused_outcomes(const BatchOptions& options, const std::vector<Recording>& recordings) {
  std::vector<Outcome> outcomes;
  if (options.unused == "ignore") return outcomes;
  for (const std::string& name : unused_baselines(options.baselines, recordings)) {
    outcomes.push_back({name, options.unused == "fail" ? Status::bad_input : Status::skipped,
                        "It has a baseline, but no recording of this name was given."});
  }
  return outcomes;
}

void print_list(const Json& setup, const std::vector<Recording>& recordings,
                const std::vector<Outcome>& unused) {
  Json list = {{"version", 1}, {"setup", setup}, {"recordings", Json::array()}, {"unused", Json::array()}};
  for (const Recording& recording : recordings) {
    list["recordings"].push_back({{"name", recording.name},
                                  {"path", fs::absolute(recording.path).string()},
                                  {"root", recording.root.string()},
                                  {"baseline", fs::absolute(recording.baseline).string()}});
  }
  for (const Outcome& outcome : unused) list["unused"].push_back(outcome.name);
  fmt::print("{}\n", json_text(list));
}

void run_batch(Work work, const BatchOptions& given, const std::vector<Recording>& recordings,
               const std::vector<Outcome>& unused) {
  BatchOptions options = with_cores_shared(given, recordings.size());
  options.analysis.line = std::make_shared<BeltLine>(BeltLine::load(options.config, options.model));
  Json setup = identify_setup(*options.analysis.line);
  if (options.analysis.fps) setup["fps"] = *options.analysis.fps;
  if (options.analysis.bit_depth > 0) setup["bit_depth"] = options.analysis.bit_depth;
  std::vector<Path> taken = options.analysis.line->files();
  for (const Recording& recording : recordings)
    taken.insert(taken.end(), {recording.path, recording.baseline});
  ResultFiles files(options.outcomes, options.junit, options.page, std::move(taken));
  if (options.list) return print_list(setup, recordings, unused);

  const Results& results = files.results();
  choose_decoders(options.analysis.backend != "cpu");
  const std::shared_ptr<Gpu> gpu = gpu_to_share(options.analysis);
  if (gpu) options.analysis.share_context = [gpu](GstElement* pipeline) { gpu->share_with(pipeline); };
  std::mutex mutex;
  std::atomic<int64_t> frames = 0;
  work_through(
      recordings.size(), options.jobs,
      [&](size_t index, const std::stop_token& stop) {
        const bool begun = !stop.stop_requested();
        Outcome outcome = attempt(work, {recordings[index], options, setup, {}, stop, frames});
        if (gpu && outcome.status == Status::failed) gpu->renew();
        const std::lock_guard lock(mutex);
        if (begun) print_outcome(outcome);
        files.add(std::move(outcome));
      },
      [&] {
        const std::lock_guard lock(mutex);
        return fmt::format("{} of {} recordings done, {} frames so far", results.size(), recordings.size(),
                           frames.load());
      });
  for (const Outcome& outcome : unused) {
    if (outcome.status != Status::skipped) print_outcome(outcome);
    files.add(outcome);
  }
  if (results.count(Status::skipped) > 0) {
    warn("no recording was given for {}{} {}.", counted(std::ssize(unused), "baseline"),
         unused.size() == 1 ? ":" : ", such as", printable(unused.front().name));
  }
  files.conclude();
}

void refuse_file_as_folder(const Path& baselines) {
  if (baselines.empty() || (fs::exists(baselines) && !fs::is_directory(baselines)))
    throw InputError("--baseline \"{}\" is not a folder. Give the folder that holds the baselines.",
                     baselines.string());
}

}  // namespace

void record(const BatchOptions& options) {
  refuse_file_as_folder(options.baselines);
  run_batch(record_one, options, find_recordings(options), {});
}

void check(const BatchOptions& options) {
  refuse_file_as_folder(options.baselines);
  if (!fs::exists(options.baselines)) {
    throw InputError(
        "The folder of baselines {} does not exist. Check the path, or run \"beltvision record\" first.",
        options.baselines.string());
  }
  const std::vector<Recording> recordings = find_recordings(options);
  run_batch(check_one, options, recordings, unused_outcomes(options, recordings));
}

}  // namespace beltvision::cli::regression
