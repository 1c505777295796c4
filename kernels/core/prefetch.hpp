// The processor foresees a long run of bytes, but not the jump to the next row of a narrow band.
#pragma once

#include <cstddef>

namespace beltvision {

inline constexpr int kCacheLine = 64;

// Asks for memory that will soon be used. It need not exist.
[[gnu::always_inline]] inline void prefetch(const void* first, ptrdiff_t bytes) {
  for (ptrdiff_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(first) + at);
}

}  // namespace beltvision
