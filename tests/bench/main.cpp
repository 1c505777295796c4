// Times each operation and the reference line beside their peers, and checks what it times.
#include <hwy/highway.h>

#include <opencv2/core.hpp>

#include "elements/base/ref.hpp"
#include "elements/elements.hpp"
#include "kernels/core/gpu.hpp"
#include "kernels/core/workers.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/python_calls.hpp"
#include "tests/support/gpu_required.hpp"

namespace beltvision::bench {
namespace {

struct Group {
  std::string_view name;
  void (*run)(const Bench&);
};
constexpr std::array<Group, 8> kGroups{{{"line", time_line},
                                        {"cameras", time_cameras},
                                        {"command", time_command},
                                        {"warps", time_warps},
                                        {"features", time_features},
                                        {"deep-hough", time_deep_hough},
                                        {"boxes", time_boxes},
                                        {"python", time_python_calls}}};

struct Options {
  std::string json, backend, vectors;
  std::vector<std::string> groups;
  size_t shared_bytes = 0;

  [[nodiscard]] bool wants(std::string_view group) const {
    return groups.empty() || std::ranges::count(groups, group) > 0;
  }
};

Options parse_options(int count, char** words) {
  std::vector<std::string_view> names(kGroups.size());
  std::ranges::transform(kGroups, names.begin(), &Group::name);
  char* json = nullptr;
  char* backend = nullptr;
  char* vectors = nullptr;
  int shared_kb = 0;
  const std::array<GOptionEntry, 5> entries{{
      {"json", 0, 0, G_OPTION_ARG_FILENAME, &json, "Also write the table to this file", "FILE"},
      {"backend", 0, 0, G_OPTION_ARG_STRING, &backend, "Time only this one", "cuda|cpu"},
      {"shared-kb", 0, 0, G_OPTION_ARG_INT, &shared_kb,
       "Give the operations no more shared memory, as on a smaller card", "64"},
      {"vectors", 0, 0, G_OPTION_ARG_STRING, &vectors,
       "Give our CPU code these instructions, as on an older processor", "avx2"},
  }};
  const std::unique_ptr<GOptionContext, decltype(&g_option_context_free)> context(
      g_option_context_new("[GROUP...]"), g_option_context_free);
  g_option_context_set_summary(context.get(), ("The groups are: " + listed(names)).c_str());
  g_option_context_add_main_entries(context.get(), entries.data(), nullptr);
  GError* error = nullptr;
  if (g_option_context_parse(context.get(), &count, &words, &error) == FALSE)
    throw InputError("{}. See --help.", Owned<GError>(error)->message);
  Options options{take_text(json),
                  take_text(backend),
                  take_text(vectors),
                  {words + 1, words + count},
                  static_cast<size_t>(shared_kb) * 1024};
  if (!options.backend.empty() && options.backend != "cuda" && options.backend != "cpu")
    throw InputError("There is no back end \"{}\". Give cuda or cpu.", options.backend);
  if (shared_kb != 0 && shared_kb < 64)
    throw InputError("No card that we support has only {} KB. Give 64 or more.", shared_kb);
  for (const std::string& group : options.groups) {
    if (std::ranges::count(names, group) == 0)
      throw InputError("There is no group \"{}\". Use: {}.", group, listed(names));
  }
  return options;
}

// The script prints a workload and its time on each line, with a tab between them.
std::map<std::string, Peer> time_torch() {
  const char* source = std::getenv("BELTVISION_SOURCE");
  std::string script = std::string(source != nullptr ? source : ".") + "/tests/bench/torch_peers.py";
  std::string python = "python3";
  std::array<char*, 3> command{python.data(), script.data(), nullptr};
  char* output = nullptr;
  g_spawn_sync(nullptr, command.data(), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &output, nullptr,
               nullptr, nullptr);
  std::map<std::string, Peer> peers;
  for (const std::string& line : split(take_text(output), "\n")) {
    const std::vector<std::string> fields = split(line, "\t");
    if (const auto time = fields.size() == 2 ? to_number(fields[1]) : std::nullopt)
      peers[fields[0]] = {"PyTorch", *time};
  }
  if (peers.empty()) fmt::print("PyTorch is not timed.\n");
  return peers;
}

void use_vectors(const std::string& wanted) {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (names.emplace_back(lower_case(hwy::TargetName(target))) == lower_case(wanted))
      return hwy::SetSupportedTargetsForTest(target);
  }
  throw InputError("This processor has no vectors \"{}\". Use: {}.", wanted, listed(names));
}

void run_groups(const Options& options, const Bench& bench, const std::string& title) {
  bench.table.start_section(title);
  for (const Group& group : kGroups) {
    const DeviceScope scope(*bench.device);
    if (options.wants(group.name)) group.run(bench);
  }
}

void run(const Options& options) {
  if (!options.vectors.empty()) use_vectors(options.vectors);
  Table table;
  fmt::print(
      "Every result is checked. The GPU's targets and limits are those of an H100. OpenCV is " CV_VERSION
      ".\n");
  if (const GpuStatus gpu = probe_gpu(0); options.backend == "cpu") {
  } else if (gpu.usable) {
    const bool with_torch = options.wants("warps") || options.wants("deep-hough") || options.wants("boxes");
    const Bench bench{open_gpu(0, {options.shared_bytes}), 0, table,
                      with_torch ? time_torch() : std::map<std::string, Peer>()};
    run_groups(options, bench,
               bench.device->name() +
                   (options.shared_bytes > 0 ? fmt::format(", {} KB", options.shared_bytes / 1024) : ""));
  } else if (test::gpu_is_required() || options.backend == "cuda") {
    throw InputError("A GPU is required, but {}.", gpu.detail);
  } else {
    fmt::print("The GPU is not timed: {}.\n", gpu.detail);
  }
  for (int threads = 1; options.backend != "cuda";) {
    cv::setNumThreads(threads);
    const Bench bench{open_cpu(threads), threads, table};
    run_groups(options, bench,
               fmt::format("{}, {} thread{}", bench.device->name(), threads, threads > 1 ? "s" : ""));
    if (const int most = worker_count(*open_cpu(0)); std::exchange(threads, most) == most) break;
  }
  if (!options.json.empty()) write_bytes(options.json, "table", table.json());
}

}  // namespace
}  // namespace beltvision::bench

int main(int argc, char** argv) {
  gst_init(nullptr, nullptr);
  beltvision::register_elements(nullptr);
  try {
    beltvision::bench::run(beltvision::bench::parse_options(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "beltvision-bench: %s\n", error.what());
    return 1;
  }
}
