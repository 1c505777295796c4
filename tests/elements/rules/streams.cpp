// Flushes, seeks, ends, new caps and missing times.
#include "tests/elements/rules/rig.hpp"

namespace beltvision::test {
namespace {

TEST_UNDER_RULES(Streams);

// The other tests hold a disturbed run against a plain one. This holds the plain one against the truth.
TEST_P(Streams, APlainRunGivesTheTruthAndTheCpusBits) {
  for (std::string chain : every_chain()) {
    SCOPED_TRACE(chain);
    const Seens& seen = plain_run(chain);
    ASSERT_EQ(seen.size(), Film::of().frames.size());
    for (size_t i = 0; i < seen.size(); ++i) expect_true(seen[i], Film::of().truths[i]);
    EXPECT_NE(seen[0].pixels, seen[1].pixels);
    if (on_gpu()) expect_same(seen, plain_run(chain.replace(chain.find("=cuda"), 5, "=cpu")));
  }
  const Record last = plain_run(whole_line()).back().record.value();
  EXPECT_NEAR(last.belt.speed_mm_s.value_or(0), 500, 10);
  EXPECT_GE(last.items.size(), 15U);
}

TEST_P(Streams, AFlushThatLosesNoFrameChangesNothing) {
  for (const std::string& chain : every_chain()) {
    SCOPED_TRACE(chain);
    Rig rig(chain);
    rig.flush();
    for (size_t i = 0; i < Film::of().frames.size(); i += 2) {
      rig.push(Film::of(), i, i + 2);
      rig.drain();
      rig.flush();
    }
    expect_same(rig.end_stream(), plain_run(chain));
  }
}

TEST_P(Streams, AFlushOfFramesUnderWayLeavesTheOthersRight) {
  for (const std::string& chain : every_chain()) {
    SCOPED_TRACE(chain);
    const Seens& plain = plain_run(chain);
    Rig rig("queue ! " + chain);
    for (size_t round = 0; round < 8; ++round) {
      rig.push(Film::of(), 0, 4);
      g_usleep(round * 1000);  // so that the flush meets the frames at other places
      rig.flush();
    }
    rig.push(Film::of(), 4);
    const Seens seen = rig.end_stream();
    ASSERT_GE(seen.size(), 4U);
    for (const Seen& one : seen) expect_same_analysis(one, plain.at(one.time / kPeriod));
    expect_true(seen.back(), Film::of().truths.back());
  }
}

std::string seekable(const std::string& chain) {
  return "belttestsrc name=camera ! " + Film::of().caps + " ! " + chain;
}

// Plays the frames from `first` up to `end`, before the stream has started or after it has ended.
Seens seek(Rig& rig, int first, int end) {
  const bool started = GST_STATE(rig.pipeline().get()) == GST_STATE_PLAYING;
  const Ref<GstElement> camera = rig.pipeline().element("camera");
  EXPECT_TRUE(gst_element_seek(started ? rig.pipeline().get() : camera.get(), 1, GST_FORMAT_TIME,
                               GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, first * kPeriod, GST_SEEK_TYPE_SET,
                               end * kPeriod));
  if (!started) rig.set_state(GST_STATE_PLAYING);
  return rig.wait_for_end();
}

TEST_P(Streams, ASeekGivesThoseFramesResults) {
  for (const std::string& chain : every_chain()) {
    SCOPED_TRACE(chain);
    const Seens& plain = plain_run(chain);
    Rig rig(seekable(chain));
    for (const auto& [first, end] : {std::pair(1, 3), {6, 8}, {0, 2}, {2, 4}}) {
      const Seens seen = seek(rig, first, end);
      ASSERT_EQ(std::ssize(seen), end - first);
      for (int i = first; i < end; ++i) {
        EXPECT_EQ(seen[i - first].time, i * kPeriod);
        expect_same_analysis(seen[i - first], plain[i]);
        expect_true(seen[i - first], Film::of().truths[i]);
      }
    }
  }
}

// The drift is above 5% from 1.2 s to 2.8 s, in every 8 s.
TEST_P(Streams, TheTimeThatASeekSkipsCountsForNothing) {
  for (const int target : {0, 22, 27, 100}) {
    SCOPED_TRACE(target);
    Rig rig(seekable(whole_line()));
    const Record before = seek(rig, 14, 17).back().record.value();
    const Seens after = seek(rig, target, target + 8);
    Rig fresh_rig(seekable(whole_line()));
    const Seens fresh = seek(fresh_rig, target, target + 8);
    EXPECT_EQ(after.at(0).record->alarm, Alarm{}) << "the drift has been seen for less than the delay";
    EXPECT_EQ(after.at(0).record->stream_time_ns, target * kPeriod);
    for (size_t i = 0; i < after.size(); ++i) {
      const Record& record = after[i].record.value();
      EXPECT_EQ(record.belt.state, BeltState::ok);
      EXPECT_EQ(record.belt.speed_mm_s.has_value(), fresh.at(i).record->belt.speed_mm_s.has_value());
      EXPECT_EQ(record.counts.at(0) - before.counts.at(0), fresh.at(i).record->counts.at(0));
    }
  }
}

TEST_P(Streams, AStreamMayEndBeforeItsFirstFrameAndGoOnAfterAFlush) {
  for (const std::string& chain : every_chain()) {
    SCOPED_TRACE(chain);
    EXPECT_TRUE(Rig(chain).end_stream().empty());
    Rig rig(chain);
    rig.caps(Film::of().caps);
    rig.segment();
    EXPECT_TRUE(rig.end_stream().empty());
    rig.flush();
    rig.push(Film::of());
    expect_same(rig.end_stream(), plain_run(chain));
  }
}

TEST_P(Streams, TheRecordsAreInTheFileWhenTheEndIsPosted) {
  const Scratch folder;
  const std::string location = folder.write("out.jsonl", "yesterday\n");
  EXPECT_TRUE(Rig(whole_line() + " location=" + location).end_stream().empty());
  EXPECT_EQ(content_of(location), "");
  Rig rig("queue ! " + whole_line() + " location=" + location);
  rig.push(Film::of());
  std::string expected;
  for (const Seen& seen : rig.end_stream()) {
    append_json(expected, seen.record.value());
    expected += '\n';
  }
  EXPECT_EQ(content_of(location), expected);
}

void expect_to_follow_new_caps(const std::string& chain) {
  SCOPED_TRACE(chain);
  const std::array films{&Film::of("NV12", kSmallCamera, 2), &Film::of("I420", kSmallCamera, 2),
                         &Film::of("GRAY8", {800, 450}, 2),  &Film::of("RGB", {562, 316}, 2),
                         &Film::of("YUY2", kSmallCamera, 2), &Film::of("NV12", kSmallCamera, 2)};
  Rig rig(chain);
  for (size_t i = 0; i < films.size(); ++i) {
    rig.caps(films.at((i + 3) % films.size())->caps);  // that no frame follows
    rig.push(*films.at(i), 0, 2, 2 * i * kPeriod);
  }
  const Seens seen = rig.end_stream();
  ASSERT_EQ(seen.size(), 2 * films.size());
  for (size_t i = 0; i < films.size(); ++i) {
    SCOPED_TRACE(films.at(i)->caps);
    const Seens alone = play(chain, *films.at(i));
    for (const size_t k : {0, 1}) expect_same_analysis(seen[2 * i + k], alone[k]);
    expect_true(seen[2 * i], films.at(i)->truths[0]);
  }
}

TEST_P(Streams, FormatAndSizeMayChangeBetweenAnyTwoFrames) {
  for (const std::string& chain : every_chain()) {
    if (chain != line_with_queues()) expect_to_follow_new_caps(chain);
  }
}

// Apart from the others, since racecheck and initcheck cannot follow launches from several threads.
TEST_P(Streams, FormatAndSizeMayChangeAcrossQueues) { expect_to_follow_new_caps(line_with_queues()); }

TEST_P(Streams, ANewFormatOfTheSamePictureLosesNoItem) {
  Rig rig(on_back_end("beltvision @ config={config} model={model}"));
  for (size_t i = 0; i < Film::of().frames.size(); ++i)
    rig.push(Film::of(i % 2 == 0 ? "NV12" : "I420"), i, i + 1);
  std::string found;
  std::string expected;
  append_json(found, rig.end_stream().back().record.value());
  append_json(expected, plain_run(whole_line()).back().record.value());
  EXPECT_EQ(found, expected);
}

Seens without_times(Seens seen) {
  for (Seen& one : seen) {
    one.time = GST_CLOCK_TIME_NONE;
    if (one.record) one.record->stream_time_ns.reset();
  }
  return seen;
}

TEST_P(Streams, TheFrameRateStandsInForMissingTimes) {
  struct Case {
    const char* name;
    GstFormat segment;
    size_t stamped_every;
  };
  for (const std::string& chain : every_chain()) {
    const Seens plain = without_times(plain_run(chain));
    for (const Case& one : {Case{"none", GST_FORMAT_TIME, 0}, Case{"some", GST_FORMAT_TIME, 3},
                            Case{"a segment in bytes", GST_FORMAT_BYTES, 1}}) {
      SCOPED_TRACE(chain + ", " + one.name);
      Rig rig(chain);
      rig.caps(Film::of().caps);
      rig.segment(one.segment);
      for (size_t i = 0; i < plain.size(); ++i) {
        const bool stamped = one.stamped_every > 0 && i % one.stamped_every == 0;
        rig.push(Film::of().frame(i), stamped ? i * kPeriod : GST_CLOCK_TIME_NONE);
      }
      const Seens seen = rig.end_stream();
      EXPECT_FALSE(seen.at(1).record && seen[1].record->stream_time_ns) << "a time was made up";
      expect_same(without_times(seen), plain);
    }
  }
}

TEST_P(Streams, APictureIsStillAfterASecondWithOrWithoutTimes) {
  for (const bool stamped : {true, false}) {
    Rig rig(whole_line());
    rig.caps(Film::of().caps);
    for (size_t i = 0; i < 13; ++i)
      rig.push(Film::of().frame(0), stamped ? i * kPeriod : GST_CLOCK_TIME_NONE);
    const Seens seen = rig.end_stream();
    EXPECT_EQ(seen.at(9).record->belt.still, false) << stamped;
    EXPECT_EQ(seen.at(11).record->belt.still, true) << stamped;
  }
}

}  // namespace
}  // namespace beltvision::test
