#include <gtest/gtest.h>

#include "elements/elements.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  gst_init(nullptr, nullptr);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  beltvision::register_elements(nullptr);
  const int status = RUN_ALL_TESTS();
  // The leaks tracer reports here, with a warning.
  if (g_getenv("GST_TRACERS") != nullptr) gst_deinit();
  return status;
}
