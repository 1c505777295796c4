#include "cli/regression/results.hpp"
#include "cli/regression/wording.hpp"

namespace beltvision::cli::regression {
namespace {

std::string test_case(const Outcome& outcome) {
  std::string details;
  for (const std::string& line : detail_lines(outcome)) details += escaped(line) + '\n';
  const std::string message = escaped(outcome.message);
  const auto fault = [&](const char* tag) {
    return fmt::format("<{0} type=\"{1}\" message=\"{2}\">{2}\n{3}</{0}>", tag, key_of(outcome.status),
                       message, details);
  };
  std::string verdict;
  switch (outcome.status) {
    case Status::failed:
    case Status::bad_input: verdict = fault("error"); break;
    case Status::different: verdict = fault("failure"); break;
    case Status::skipped: verdict = fmt::format("<skipped message=\"{}\"/>", message); break;
    default: verdict = fmt::format("<system-out>{}\n{}</system-out>", message, details);
  }
  return fmt::format(
      "    <testcase classname=\"beltvision\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
      escaped(outcome.name), outcome.seconds, verdict);
}

}  // namespace

std::string junit_xml(const Results& results) {
  std::string cases;
  double seconds = 0;
  for (const Outcome& outcome : results.in_order()) {
    cases += test_case(outcome);
    seconds += outcome.seconds;
  }
  const std::string totals =
      fmt::format(R"(name="beltvision" tests="{}" failures="{}" errors="{}" time="{:.3f}")", results.size(),
                  results.count(Status::different),
                  results.count(Status::failed) + results.count(Status::bad_input), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n{2}  "
      "</testsuite>\n</testsuites>\n",
      totals, results.count(Status::skipped), cases);
}

}  // namespace beltvision::cli::regression
