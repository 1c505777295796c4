// Properties that are lists of numbers.
#pragma once

#include "belt/text.hpp"
#include "kernels/core/error.hpp"

namespace beltvision {

// Commas, semicolons, spaces and brackets all part the numbers.
inline std::vector<double> numbers_in(const std::string& text, const char* property) {
  std::vector<double> numbers;
  for (const std::string& word : split(text, ",; \t\r\n[](){}<>")) {
    const auto number = to_number(word.starts_with('+') ? word.substr(1) : word);
    if (!number) {
      throw InputError(
          "The property {} holds \"{}\", which is not a finite number. Give numbers with commas between "
          "them.",
          property, word.substr(0, 40));
    }
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace beltvision
