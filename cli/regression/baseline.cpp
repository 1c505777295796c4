#include "cli/regression/baseline.hpp"

#include <zlib.h>

#include <utility>

namespace beltvision::cli::regression {
namespace {

constexpr const char* kFormat = "beltvision baseline";
constexpr int kVersion = 1;

// Line ends do not count, because git may change them.
uint32_t with_line(uint32_t checksum, const std::string& line) {
  return crc32(checksum, reinterpret_cast<const Bytef*>(line.data()), line.size());
}

std::string frame_line(const LumaHash& luma, std::string_view record_json) {
  return fmt::format(R"({{"record":{},"size":[{},{}],"luma":"{}"}})", record_json, luma.size.width,
                     luma.size.height, luma.hex());
}

std::optional<LumaHash> luma_of(const Json& line) {
  const std::vector<double> sides = numbers_of(member(line, "size"));
  const auto fits = [](double side) { return side >= 1 && side <= kMaxSide; };
  if (sides.size() != 2 || !fits(sides[0]) || !fits(sides[1])) return std::nullopt;
  return LumaHash::from_hex({static_cast<int>(sides[0]), static_cast<int>(sides[1])},
                            text_of(member(line, "luma")));
}

// Nothing unless the last line has the count and the checksum of those before it.
std::optional<int64_t> frames_if_sealed(std::istream& stream, const std::string& name) {
  JsonLines lines(stream, name);
  uint32_t checksum = 0;
  for (int64_t frames = -1; lines.advance(); ++frames) {
    if (lines.text().starts_with(R"({"frames":)")) {
      const Json last = lines.object();
      const bool fits = member(last, "frames") == frames && member(last, "crc32") == checksum;
      return fits && !lines.advance() ? std::optional(frames) : std::nullopt;
    }
    checksum = with_line(checksum, lines.text());
  }
  return std::nullopt;
}

}  // namespace

bool is_baseline_header(const Json& line) { return text_of(member(line, "format")) == kFormat; }

BaselineReader::BaselineReader(std::istream& stream, const std::string& name) : lines_(stream, name) {
  if (!lines_.advance()) refuse("it is empty");
  const Json header = lines_.object();
  if (!is_baseline_header(header)) refuse("it does not start as a baseline does");
  const double version = number_of(member(header, "version")).value_or(0);
  refuse_newer_format("The baseline " + name, version, kVersion,
                      "Update beltvision, or record it again with --replace.");
  made_with_ = member(header, "made_with");
  if (version != kVersion || !made_with_.is_object()) refuse("its first line is incomplete");
  checksum_ = with_line(0, lines_.text());
}

void BaselineReader::refuse(std::string_view fault) const {
  throw InputError("The baseline {} is damaged: {}. Restore it, or record it again.", lines_.name(), fault);
}

bool BaselineReader::skip(const LumaHash& luma, std::string_view record_json) {
  if (finished_) return false;
  if (!has_line_) has_line_ = lines_.advance();
  if (!has_line_ || lines_.text() != frame_line(luma, record_json)) return false;
  has_line_ = false;
  checksum_ = with_line(checksum_, lines_.text());
  ++frames_;
  return true;
}

std::optional<BaselineFrame> BaselineReader::next() {
  if (finished_) return std::nullopt;
  const bool ended = !std::exchange(has_line_, false) && !lines_.advance();
  Json line = lines_.object();
  if (line.contains("crc32")) {
    finish(line);
    return std::nullopt;
  }
  if (ended || lines_.lacks_line_end()) refuse(fmt::format("it is cut short after {} frames", frames_));
  const std::optional<LumaHash> luma = luma_of(line);
  if (!luma || !member(line, "record").is_object())
    refuse(fmt::format("line {} is not a frame", lines_.number()));
  checksum_ = with_line(checksum_, lines_.text());
  ++frames_;
  return BaselineFrame{*luma, std::move(line["record"])};
}

void BaselineReader::finish(const Json& last_line) {
  if (member(last_line, "frames") != frames_ || member(last_line, "crc32") != checksum_)
    refuse("its checksum is wrong, so it was changed after it was recorded");
  if (lines_.advance()) refuse(fmt::format("line {} comes after its end", lines_.number()));
  finished_ = true;
}

int64_t verify_baseline(std::istream& stream, const std::string& name) {
  // Parsing would take as long as the check itself, so it is left for naming a fault.
  if (const std::optional<int64_t> frames = frames_if_sealed(stream, name)) return *frames;
  stream.clear();
  stream.seekg(0);
  BaselineReader reader(stream, name);
  int64_t frames = 0;
  while (reader.next()) ++frames;
  return frames;
}

BaselineWriter::BaselineWriter(std::ostream& stream, const Json& made_with) : stream_(stream) {
  line_ = fmt::format(R"({{"format":"{}","version":{},"made_with":{}}})", kFormat, kVersion,
                      json_text(made_with));
  write_line();
}

void BaselineWriter::add(const LumaHash& luma, std::string_view record_json) {
  line_ = frame_line(luma, record_json);
  write_line();
  ++frames_;
}

void BaselineWriter::finish() {
  line_ = fmt::format(R"({{"frames":{},"crc32":{}}})", frames_, checksum_);
  write_line();
  stream_.flush();
}

void BaselineWriter::write_line() {
  checksum_ = with_line(checksum_, line_);
  stream_ << line_ << '\n';
}

}  // namespace beltvision::cli::regression
