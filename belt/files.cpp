#include "belt/files.hpp"

#include <iconv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <memory>

namespace beltvision {
namespace {

std::string from_utf16(std::string bytes, const Path& path) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  std::string text(bytes.size() * 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t left = bytes.size();
  size_t room = text.size();
  if (iconv(converter.get(), &from, &left, &to, &room) != 0) {
    throw InputError("{} is not readable text. Save it as UTF-8.", path.string());
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

FileError FileError::reading(const Path& path, std::string_view what, int code) {
  if (code == ENOENT)
    return {Kind::missing, fmt::format("The {} {} does not exist. Check the path.", what, path.string())};
  return {Kind::unreadable, fmt::format("Cannot read the {} {}: {}. Check the path and its permissions.",
                                        what, path.string(), std::generic_category().message(code))};
}

FileError FileError::writing(const Path& path, std::string_view what, int code) {
  return {Kind::unwritable,
          fmt::format("Cannot write the {} {}: {}. Choose a folder that exists, has room and may be written.",
                      what, path.string(), std::generic_category().message(code))};
}

std::string read_bytes(const Path& path, std::string_view what, size_t max_megabytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError::reading(path, what, errno);
  std::string bytes;
  std::array<char, 65536> block{};
  while (file) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), file.gcount());
    if (bytes.size() > max_megabytes << 20) {
      throw InputError("{} is larger than {} MB, the limit for a {}. Check that it is the right file.",
                       path.string(), max_megabytes, what);
    }
  }
  if (file.bad()) throw FileError::reading(path, what, errno);
  return bytes;
}

std::string read_text(const Path& path, std::string_view what, size_t max_megabytes) {
  std::string text = read_bytes(path, what, max_megabytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text, path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::string lines;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') lines += text[i] == '\r' ? '\n' : text[i];
  }
  return lines;
}

DraftFile::DraftFile(const Path& target, std::string_view what)
    : target_(target), draft_(target), what_(what) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(target, ignored);
  // A rename would replace a link, a pipe or a device, and not write to it.
  if (!std::filesystem::exists(status) || std::filesystem::is_regular_file(status))
    draft_ += fmt::format(".{}.part", getpid());
  if (!std::ofstream(draft_, std::ios::app)) throw FileError::writing(target_, what_, errno);
}

DraftFile::~DraftFile() {
  std::error_code ignored;
  if (draft_ != target_) std::filesystem::remove(draft_, ignored);
}

void DraftFile::publish() {
  if (draft_ == target_) return;
  // Without the sync, a power cut could leave the new name on an empty file.
  const std::unique_ptr<FILE, int (*)(FILE*)> draft(std::fopen(draft_.c_str(), "re"), std::fclose);
  if (!draft || fsync(fileno(draft.get())) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0)
    throw FileError::writing(target_, what_, errno);
}

void write_bytes(const Path& path, std::string_view what, std::string_view bytes) {
  DraftFile draft(path, what);
  std::ofstream file(draft.path(), std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) throw FileError::writing(path, what, errno);
  draft.publish();
}

void refuse_same_file(const Path& output, const Path& input) {
  std::error_code ignored;
  const auto resolved = [&](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  if (output.empty() || input.empty()) return;
  if (std::filesystem::equivalent(output, input, ignored) || resolved(output) == resolved(input)) {
    throw InputError(
        "{} is used for something else too, and writing it would destroy it. Choose another name.",
        output.string());
  }
}

}  // namespace beltvision
