#include "elements/memory/pinned_pool.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "elements/memory/video_frames.hpp"

namespace beltvision {
namespace {

using Block = Array<uint8_t>;

// Pinning takes a millisecond, and a pool drops each buffer whose memory is still shared. So blocks are used
// again.
class Blocks {
 public:
  explicit Blocks(DevicePtr device) : device_(std::move(device)) { spare_.reserve(kMostSpare); }

  Block take(size_t bytes) {
    std::unique_lock lock(mutex_);
    std::erase_if(spare_, [&](const Block& block) { return block.size() != bytes; });
    if (spare_.empty()) {
      lock.unlock();
      return {device_, bytes, Place::host};
    }
    Block block = std::move(spare_.back());
    spare_.pop_back();
    return block;
  }

  void give_back(Block block) {
    const std::lock_guard lock(mutex_);
    if (spare_.size() < kMostSpare) spare_.push_back(std::move(block));
  }

 private:
  static constexpr size_t kMostSpare = 8;
  DevicePtr device_;
  std::mutex mutex_;
  std::vector<Block> spare_;
};

// Its blocks are wrapped as ordinary system memory, so it needs no functions to map or to free them.
struct PinnedAllocator {
  GstAllocator parent;
  std::shared_ptr<Blocks> blocks;

  static Ref<GstAllocator> make(DevicePtr device) {
    static const GType kType = g_type_register_static_simple(
        GST_TYPE_ALLOCATOR, "BeltvisionPinnedAllocator", sizeof(GstAllocatorClass), init_class,
        sizeof(PinnedAllocator), nullptr, static_cast<GTypeFlags>(0));
    auto blocks = std::make_shared<Blocks>(std::move(device));
    auto* self = static_cast<PinnedAllocator*>(gst_object_ref_sink(g_object_new(kType, nullptr)));
    std::construct_at(&self->blocks, std::move(blocks));
    return Ref(&self->parent);
  }

 private:
  struct Loan {
    std::shared_ptr<Blocks> home;
    Block block;
  };

  static void init_class(gpointer klass, gpointer /*data*/) noexcept {
    GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
    G_OBJECT_CLASS(klass)->finalize = [](GObject* instance) noexcept {
      std::destroy_at(&reinterpret_cast<PinnedAllocator*>(instance)->blocks);
      G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_ALLOCATOR))->finalize(instance);
    };
  }

  static void end_loan(gpointer data) noexcept {
    const std::unique_ptr<Loan> loan(static_cast<Loan*>(data));
    loan->home->give_back(std::move(loan->block));
  }

  static GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) noexcept try {
    const std::shared_ptr<Blocks>& blocks = reinterpret_cast<PinnedAllocator*>(allocator)->blocks;
    const size_t length = params->prefix + size + params->padding;
    auto loan = std::make_unique<Loan>(Loan{blocks, blocks->take(length + params->align)});
    uint8_t* start = loan->block.data() + (-reinterpret_cast<uintptr_t>(loan->block.data()) & params->align);
    std::fill_n(start, params->prefix, 0);
    std::fill_n(start + params->prefix + size, params->padding, 0);
    return gst_memory_new_wrapped(params->flags, start, length, params->prefix, size, loan.release(),
                                  end_loan);
  } catch (const std::exception&) {  // no more can be pinned, and ordinary memory is only slower
    return gst_allocator_alloc(nullptr, size, params);
  }
};

}  // namespace

bool offer_pinned_pool(GstQuery* query, gst_cuda::Context* context) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  GstVideoInfo info;
  if (caps == nullptr || is_cuda(caps, 0) || !gst_video_info_from_caps(&info, caps) ||
      gst_query_get_n_allocation_pools(query) > 0 || gst_query_get_n_allocation_params(query) > 0)
    return false;
  const Ref<GstAllocator> allocator = PinnedAllocator::make(gst_cuda::open_stream(context));
  const Ref pool(gst_video_buffer_pool_new());
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, info.size, 0, 0);
  gst_buffer_pool_config_set_allocator(config, allocator.get(), nullptr);
  if (!gst_buffer_pool_set_config(pool.get(), config)) return false;
  gst_query_add_allocation_pool(query, pool.get(), info.size, 0, 0);
  gst_query_add_allocation_param(query, allocator.get(), nullptr);
  return true;
}

}  // namespace beltvision
