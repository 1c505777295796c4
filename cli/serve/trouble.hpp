#pragma once

#include <mutex>
#include <string>

namespace beltvision::cli {

// What is wrong with a part that goes on trying. Its own thread notes it, and others read it.
class Trouble {
 public:
  void set(std::string text) {
    const std::lock_guard lock(mutex_);
    text_ = std::move(text);
  }

  // Empty if all is well.
  [[nodiscard]] std::string text() const {
    const std::lock_guard lock(mutex_);
    return text_;
  }

  // Notes how the work went.
  template <class Work>
  bool attempt(Work&& work) {
    try {
      work();
      set("");
      return true;
    } catch (const std::exception& error) {
      set(error.what());
      return false;
    }
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

}  // namespace beltvision::cli
