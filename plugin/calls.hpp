// What the functions of the C interface share.
#pragma once

#include <span>

#include "elements/meta/metas.hpp"
#include "kernels/core/error.hpp"
#include "plugin/beltvision.h"

namespace beltvision::api {

struct NoResult : InputError {
  using InputError::InputError;
};

struct Unsupported : InputError {
  using InputError::InputError;
};

// Where C calls C++: an exception becomes a GError, and the result is `failed`.
template <class Result, class Work>
Result answer(GError** error, Result failed, Work&& work) noexcept {
  try {
    return work();
  } catch (const NoResult& failure) {
    g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, failure.what());
  } catch (const Unsupported& failure) {
    g_set_error_literal(error, GST_CORE_ERROR, GST_CORE_ERROR_NOT_IMPLEMENTED, failure.what());
  } catch (const InputError& failure) {
    g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, failure.what());
  } catch (const std::exception& failure) {
    g_set_error_literal(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, failure.what());
  }
  return failed;
}

template <class T>
const T& result_on(GstBuffer* buffer, const char* what, const char* element) {
  if (!GST_IS_BUFFER(buffer)) throw InputError("The buffer is null. Give one that has passed {}.", element);
  if (const T* meta = Meta<T>::find(buffer)) return *meta;
  throw NoResult("The buffer has no {}. Take it after {}, with no cudawarp in between.", what, element);
}

// Fills a struct of the caller's with what `make` returns.
template <class T, class Make>
gboolean fill(T* place, GError** error, Make&& make) noexcept {
  return answer(error, FALSE, [&] {
    if (place == nullptr) throw InputError("The struct to fill is null. Give the address of one.");
    *place = make();
    return TRUE;
  });
}

// An array of the caller's, which counts the entries that it has no room for too.
template <class T>
class ListWriter {
 public:
  ListWriter(T* places, guint capacity) : places_(places, capacity) {
    if (places == nullptr && capacity > 0)
      throw InputError("The array to fill is null. Give one, or a capacity of 0.");
  }

  void add(const T& entry) {
    if (count_ < places_.size()) places_[count_] = entry;
    ++count_;
  }
  [[nodiscard]] gint count() const { return static_cast<gint>(count_); }

 private:
  std::span<T> places_;
  size_t count_ = 0;
};

inline BeltvisionPoint point_of(Point point) { return {point.x, point.y}; }

}  // namespace beltvision::api
