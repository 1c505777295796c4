#pragma once

#include <gtest/gtest.h>

#include "elements/base/ref.hpp"

// Expects a call that is given `&error` to return `failed`, with this domain, code and text.
#define EXPECT_GERROR(call, failed, Domain, CODE, text)                                  \
  {                                                                                      \
    GError* error = nullptr;                                                             \
    EXPECT_EQ(call, failed);                                                             \
    const ::beltvision::Owned<GError> owned(error);                                      \
    const std::string message = error != nullptr ? error->message : "there is no error"; \
    EXPECT_TRUE(g_error_matches(error, Domain, Domain##_##CODE)) << message;             \
    EXPECT_NE(message.find(text), std::string::npos) << message;                         \
  }
