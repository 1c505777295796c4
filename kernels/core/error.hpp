#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace beltvision {

// Something that the user can put right. The message names the cause and the cure.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace beltvision
