#include "cli/serve/outbox.hpp"

#include <deque>
#include <random>

#include "tests/support/environment.hpp"

namespace beltvision::cli {
namespace {

std::deque<std::string> payloads_in(const Outbox& outbox) {
  std::deque<std::string> payloads;
  for (auto next = outbox.next_after(-1); next; next = outbox.next_after(next->first)) {
    EXPECT_EQ(next->second.topic, "a%22/item");
    payloads.push_back(next->second.payload);
  }
  return payloads;
}

TEST(Outbox, HoldsTheNewestUnacknowledgedEventsAcrossRestarts) {
  constexpr size_t kCapacity = 7;
  const test::Scratch folder;
  std::optional<Outbox> outbox(std::in_place, folder / "box", kCapacity);
  const auto size = std::filesystem::file_size(folder / "box");
  std::deque<std::string> expected;
  int64_t lost = 0;
  std::mt19937 random(1);
  for (int step = 0; step < 3000; ++step) {
    const auto choice = random() % 10;
    if (choice < 5) {
      expected.push_back(fmt::format(R"({{"n":{},"text":"{}, ]"}})", step, std::string(random() % 300, 'x')));
      outbox->add({"a%22/item", expected.back()});
      for (; expected.size() > kCapacity; ++lost) expected.pop_front();
    } else if (choice < 9 && !expected.empty()) {
      outbox->acknowledge(outbox->next_after(-1)->first);
      expected.pop_front();
    } else {
      outbox->persist(false);
      outbox.emplace(folder / "box", kCapacity);
      lost = 0;
    }
    ASSERT_EQ(payloads_in(*outbox), expected) << "at step " << step;
    ASSERT_EQ(outbox->lost(), lost);
  }
  EXPECT_EQ(std::filesystem::file_size(folder / "box"), size);
}

TEST(SlotFile, AWriteThatStopsAtAnyByteLeavesTheValueBefore) {
  const test::Scratch folder;
  SlotFile::Values found;
  SlotFile file(folder / "state", 2, 64, found);
  file.write(8, R"({"box":1000})");
  file.write(9, R"({"box":1001})");
  const std::string before = test::content_of(folder / "state");
  file.write(10, R"({"box":7})");
  const std::string after = test::content_of(folder / "state");
  const SlotFile::Values written{{8, R"({"box":1000})"}, {9, R"({"box":1001})"}, {10, R"({"box":7})"}};
  testing::internal::CaptureStderr();
  for (size_t cut = 64; cut <= 128; ++cut) {
    write_bytes(folder / "torn", "file", after.substr(0, cut) + before.substr(cut));
    found.clear();
    const SlotFile torn(folder / "torn", 2, 64, found);
    EXPECT_TRUE(found.contains(9));
    for (const auto& [number, value] : found) EXPECT_EQ(value, written.at(number));
  }
  EXPECT_NE(testing::internal::GetCapturedStderr().find("damaged"), std::string::npos);
  EXPECT_TRUE(found.contains(10));
}

TEST(SlotFile, SetsADamagedFileAsideAndRefusesANewerOne) {
  const test::Scratch folder;
  SlotFile::Values found;
  write_bytes(folder / "state", "file", "something else");
  const SlotFile fresh(folder / "state", 2, 64, found);
  EXPECT_EQ(test::content_of(folder / "state.damaged"), "something else");
  write_bytes(folder / "later", "file", R"({"format":"beltvision-state","version":2})");
  EXPECT_REFUSAL(SlotFile(folder / "later", 2, 64, found), InputError, "Update beltvision");
}

}  // namespace
}  // namespace beltvision::cli
