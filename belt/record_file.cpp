#include "belt/record_file.hpp"

#include <cerrno>

#include "belt/record_text.hpp"
#include "belt/text.hpp"

namespace beltvision {

RecordFile::RecordFile(const Path& path)
    : path_(path),
      file_(std::fopen(path.c_str(), "ae"), std::fclose),
      csv_(lower_case(path.extension()) == ".csv") {
  if (!file_) throw FileError::writing(path_, "results file", errno);
}

void RecordFile::start(const Record& first) {
  started_ = true;
  std::error_code error;
  // /dev/stdout may lead to a file that the shell appends to.
  if (path_ != "/dev/stdout" && std::filesystem::is_regular_file(path_, error))
    std::filesystem::resize_file(path_, 0, error);
  if (error) throw FileError::writing(path_, "results file", error.value());
  if (csv_) {
    append_csv_header(line_, first);
    count_columns_ = first.counts.size();
    line_ += '\n';
  }
}

void RecordFile::write(const Record& record) {
  line_.clear();
  if (!started_) start(record);
  csv_ ? write_row(record) : append_json(line_, record);
  line_ += '\n';
  flush_line();
}

// The classes come with the first frame. A table that began before it is written again, with their columns.
void RecordFile::write_row(const Record& record) {
  constexpr size_t kMaxRowsKept = 3600;
  if (!had_frame_ && record.belt.state == BeltState::no_video) {
    if (rows_before_video_.size() < kMaxRowsKept) append_csv_row(rows_before_video_.emplace_back(), record);
  } else if (!std::exchange(had_frame_, true) && record.counts.size() != count_columns_) {
    start(record);
    for (const std::string& row : rows_before_video_) line_.append(row).append(count_columns_, ',') += '\n';
  }
  append_csv_row(line_, record);
}

void RecordFile::finish() {
  if (started_) return;
  start({});
  flush_line();
}

void RecordFile::flush_line() {
  if (std::fwrite(line_.data(), 1, line_.size(), file_.get()) != line_.size() ||
      std::fflush(file_.get()) != 0) {
    throw std::runtime_error(
        FileError::writing(path_, "results file", errno).what());  // a failure, and not bad input
  }
}

}  // namespace beltvision
