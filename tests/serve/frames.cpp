#include <gtest/gtest.h>

#include "cli/live/late_gate.hpp"
#include "cli/serve/packet_ring.hpp"

namespace beltvision::cli {
namespace {

constexpr Duration kPeriod = 40ms;
constexpr int kKeyEvery = 25;

struct Played {
  int dropped = 0;
  Duration worst_wait{};
};

// Frames arrive on time, and wait for a decoder that takes `cost` for each.
Played play(int frames, Duration cost, const std::function<Duration(int)>& stamp) {
  LateGate gate;
  Played played;
  Duration now{};
  bool has_reference = false;
  for (int i = 0; i < frames; ++i) {
    now = std::max(now, i * kPeriod);
    const bool key = i % kKeyEvery == 0;
    const bool passes = gate.admits(stamp(i), now, key);
    EXPECT_TRUE(!passes || key || has_reference) << "frame " << i;
    has_reference = passes;
    played.dropped += passes ? 0 : 1;
    if (!passes) continue;
    played.worst_wait = std::max(played.worst_wait, now - i * kPeriod);
    now += cost;
  }
  return played;
}

TEST(LateGate, BoundsTheWaitForADecoderThatIsTooSlow) {
  for (const Duration cost : {41ms, 60ms, 400ms}) {
    const Played played = play(100'000, cost, [](int i) { return i * kPeriod; });
    EXPECT_LT(played.worst_wait, 1100ms);
    EXPECT_LT(played.dropped, 100'000 * (1 - 0.5 * to_seconds(kPeriod) / to_seconds(cost)));
  }
}

TEST(LateGate, DropsNothingInADayOfACameraWhoseClockIsOff) {
  for (const Duration error : {-12us, 12us})  // 300 parts in a million
    EXPECT_EQ(play(25 * 86400, 10ms, [&](int i) { return i * (kPeriod + error); }).dropped, 0);
}

TEST(LateGate, GetsOverAJumpOfTheTimestamps) {
  for (const Duration jump : {-3600s, 3600s})
    EXPECT_LE(play(1000, 10ms, [&](int i) { return i * kPeriod + (i > 110 ? jump : 0s); }).dropped,
              2 * kKeyEvery);
}

TEST(FrameQueue, GoesOnWithTheNewestOnceFramesAreLate) {
  FrameQueue queue;
  size_t dropped = 0;
  for (int i = 0; i < 3; ++i) dropped += queue.put({.time = Clock::now() + 1h, .connection = i});
  EXPECT_EQ(queue.take({}, dropped)->connection, 0);
  EXPECT_EQ(dropped, 0);
  for (int i = 3; i < 40; ++i) dropped += queue.put({.time = Clock::now() - 1s, .connection = i});
  EXPECT_EQ(queue.take({}, dropped)->connection, 39);
  EXPECT_EQ(dropped, 38);
}

TEST(PacketRing, CutsFromTheKeyFrameBeforeAndKeepsNoMore) {
  const Ref caps(gst_caps_new_empty_simple("video/x-h264"));
  const auto time_of = [](int frame) { return Clock::time_point(1h + frame * kPeriod); };
  PacketRing ring;
  for (int i = 3; i < 500; ++i) {
    Ref packet(gst_buffer_new());
    if (i % kKeyEvery != 0) GST_BUFFER_FLAG_SET(packet.get(), GST_BUFFER_FLAG_DELTA_UNIT);
    const int connection = i < 310 ? 1 : 2;
    ring.add({packet, caps, time_of(i), connection}, 50 * kPeriod);
    const int first = std::max((i - 50) / kKeyEvery * kKeyEvery, connection == 1 ? 25 : 325);
    const auto expected = static_cast<size_t>(std::max(i - first + 1, 0));
    ASSERT_EQ(ring.cut(time_of(i - 50)).size(), expected) << "frame " << i;
    ASSERT_EQ(ring.cut(time_of(0)).size(), expected);
  }
  EXPECT_TRUE(ring.cut(time_of(500)).empty());
}

}  // namespace
}  // namespace beltvision::cli
