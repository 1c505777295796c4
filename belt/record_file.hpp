#pragma once

#include <cstdio>

#include "belt/files.hpp"
#include "belt/record.hpp"

namespace beltvision {

// One record a line: CSV if the name ends in .csv, and JSON Lines otherwise.
class RecordFile {
 public:
  // Checks that the file can be written. What it holds is kept until the first record replaces it.
  explicit RecordFile(const Path& path);

  // Each line goes out whole and at once, so the file can be followed, and survives a crash.
  void write(const Record& record);

  // Makes the file that of this run, even if no record came.
  void finish();

 private:
  void start(const Record& first);
  void write_row(const Record& record);
  void flush_line();

  Path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  bool csv_;
  bool started_ = false;
  size_t count_columns_ = 0;
  bool had_frame_ = false;
  std::vector<std::string> rows_before_video_;
  std::string line_;
};

}  // namespace beltvision
