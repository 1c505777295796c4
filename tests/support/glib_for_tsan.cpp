// GLib's locks are futexes and GStreamer's references are atomics, in code that ThreadSanitizer does not see.
// These stand in front of them and tell it the order that they give, or every queue would seem a race.
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) static const auto kReal = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {

// Behind a tee, whoever is left alone with a buffer or its memory may write to it.
void tell_of(GstMiniObject* object, void (*tell)(void*)) {
  tell(object);
  if (!GST_IS_BUFFER(object)) return;
  for (guint i = 0; i < gst_buffer_n_memory(GST_BUFFER_CAST(object)); ++i)
    tell(gst_buffer_peek_memory(GST_BUFFER_CAST(object), i));
}

}  // namespace

extern "C" {

void gst_mini_object_unref(GstMiniObject* object) {
  REAL(gst_mini_object_unref);
  tell_of(object, __tsan_release);
  __tsan_acquire(object);
  kReal(object);
}

gboolean gst_mini_object_is_writable(const GstMiniObject* object) {
  REAL(gst_mini_object_is_writable);
  const gboolean is_alone = kReal(object);
  if (is_alone) __tsan_acquire(const_cast<GstMiniObject*>(object));
  return is_alone;
}

// The real one lets go of the original from inside its library, and so past the function above.
GstMiniObject* gst_mini_object_make_writable(GstMiniObject* object) {
  if (gst_mini_object_is_writable(object)) return object;
  GstMiniObject* copy = gst_mini_object_copy(object);
  gst_mini_object_unref(object);
  return copy;
}

gboolean gst_buffer_map_range(GstBuffer* buffer, guint first, gint count, GstMapInfo* map,
                              GstMapFlags flags) {
  REAL(gst_buffer_map_range);
  tell_of(GST_MINI_OBJECT_CAST(buffer), __tsan_release);  // a map for writing lets go of shared memory
  const gboolean mapped = kReal(buffer, first, count, map, flags);
  if (mapped && (flags & GST_MAP_WRITE) != 0) __tsan_acquire(map->memory);
  return mapped;
}

void g_mutex_lock(GMutex* mutex) {
  REAL(g_mutex_lock);
  kReal(mutex);
  __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex* mutex) {
  REAL(g_mutex_trylock);
  const gboolean locked = kReal(mutex);
  if (locked) __tsan_acquire(mutex);
  return locked;
}

void g_mutex_unlock(GMutex* mutex) {
  REAL(g_mutex_unlock);
  __tsan_release(mutex);
  kReal(mutex);
}

void g_cond_wait(GCond* condition, GMutex* mutex) {
  REAL(g_cond_wait);
  __tsan_release(mutex);
  kReal(condition, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* condition, GMutex* mutex, gint64 end) {
  REAL(g_cond_wait_until);
  __tsan_release(mutex);
  const gboolean signalled = kReal(condition, mutex, end);
  __tsan_acquire(mutex);
  return signalled;
}

}  // extern "C"
