#pragma once

#include <glib.h>
#include <unistd.h>

#include "belt/files.hpp"

namespace beltvision::cli {

// An empty file that goes with the object.
class TemporaryFile {
 public:
  TemporaryFile() {
    std::string name = Path(g_get_tmp_dir()) / "beltvision-XXXXXX";
    const int descriptor = g_mkstemp(name.data());
    if (descriptor < 0) throw FileError::writing(name, "temporary file", errno);
    close(descriptor);
    path_ = name;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace beltvision::cli
