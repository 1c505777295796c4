// A baseline's file: a header, a line for each frame, and a checksum. docs/regression.md has the format.
#pragma once

#include "cli/regression/luma.hpp"
#include "support/format_version.hpp"
#include "support/json_lines.hpp"

namespace beltvision::cli::regression {

struct BaselineFrame {
  LumaHash luma;
  Json record;
};

bool is_baseline_header(const Json& line);

// Holds one frame at a time. Throws an InputError for whatever is not a whole baseline.
class BaselineReader {
 public:
  BaselineReader(std::istream& stream, const std::string& name);

  [[nodiscard]] const Json& made_with() const { return made_with_; }
  // Nothing after the last frame, once the checksum has been found right.
  std::optional<BaselineFrame> next();
  // Passes over the next frame if it is this one, letter for letter. That is far quicker than parsing it.
  bool skip(const LumaHash& luma, std::string_view record_json);

 private:
  [[noreturn]] void refuse(std::string_view fault) const;
  void finish(const Json& last_line);

  JsonLines lines_;
  Json made_with_;
  uint32_t checksum_ = 0;
  int64_t frames_ = 0;
  bool finished_ = false;
  bool has_line_ = false;  // that was read, and not skipped
};

// Checks all of it against its checksum, and returns the number of frames.
int64_t verify_baseline(std::istream& stream, const std::string& name);

class BaselineWriter {
 public:
  BaselineWriter(std::ostream& stream, const Json& made_with);

  void add(const LumaHash& luma, std::string_view record_json);
  void finish();

 private:
  void write_line();

  std::ostream& stream_;
  std::string line_;
  uint32_t checksum_ = 0;
  int64_t frames_ = 0;
};

}  // namespace beltvision::cli::regression
