#include "elements/base/pace.hpp"

#include <algorithm>

namespace beltvision {
namespace {

constexpr int kCoresPerLine = 4;  // that its threads keep busy

}  // namespace

Pace::Pace(gst_cuda::Context* context, GType element_type, int cores)
    : context_(Ref<gst_cuda::Context>::share(context)),
      most_lines_(static_cast<float>(std::max(cores / kCoresPerLine, 1))) {
  const GQuark key = g_type_qname(element_type);
  const GDestroyNotify destroy = [](gpointer turns) { delete static_cast<Turns*>(turns); };
  auto* first = new Turns(0);
  if (!g_object_replace_qdata(G_OBJECT(context), key, nullptr, first, destroy, nullptr)) destroy(first);
  turns_ = static_cast<Turns*>(g_object_get_qdata(G_OBJECT(context), key));
}

// One late frame does not end it, and a burst from a decoder does not start it.
bool Pace::pays(Clock::time_point now) {
  constexpr std::chrono::microseconds kBrisk(500);
  constexpr int kEnough = 16, kMost = 64, kPenalty = 8;
  credit_ = std::clamp(credit_ + (now - std::exchange(last_, now) < kBrisk ? 1 : -kPenalty), 0, kMost);
  const uint32_t turn = turns_->fetch_add(1, std::memory_order_relaxed);
  const auto turns_since = static_cast<float>(turn - std::exchange(last_turn_, turn));
  lines_ += (std::min(turns_since, 8 * most_lines_) - lines_) / kMost;  // so that a pause is soon forgotten
  return credit_ >= kEnough && lines_ < most_lines_ + 0.5F;
}

}  // namespace beltvision
