// Owners for GStreamer's and GLib's references.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace beltvision {

template <class T>
inline constexpr bool kIsMiniObject =
    std::is_same_v<T, GstBuffer> || std::is_same_v<T, GstCaps> || std::is_same_v<T, GstQuery> ||
    std::is_same_v<T, GstMessage> || std::is_same_v<T, GstSample> || std::is_same_v<T, GstUri> ||
    std::is_same_v<T, GstTagList> || std::is_same_v<T, GstContext>;

template <class T>
class Ref {
 public:
  Ref() = default;
  // Takes over a full reference.
  explicit Ref(T* object) : object_(object) {}
  Ref(const Ref& other) : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ == nullptr) return;
    if constexpr (kIsMiniObject<T>) {
      gst_mini_object_unref(GST_MINI_OBJECT_CAST(object_));
    } else {
      gst_object_unref(object_);
    }
  }

  // Adds a reference of its own, or claims a floating one.
  static Ref share(T* object) {
    if (object == nullptr) return {};
    if constexpr (kIsMiniObject<T>) {
      gst_mini_object_ref(GST_MINI_OBJECT_CAST(object));
    } else {
      gst_object_ref_sink(object);
    }
    return Ref(object);
  }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  [[nodiscard]] T* release() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

struct GlibFree {
  void operator()(char* text) const { g_free(text); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
};
template <class T>
using Owned = std::unique_ptr<T, GlibFree>;

// Takes over text that GLib allocated. Null gives an empty string.
inline std::string take_text(char* text) { return text == nullptr ? "" : Owned<char>(text).get(); }

}  // namespace beltvision
