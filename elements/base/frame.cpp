#include "elements/base/frame.hpp"

#include <algorithm>

#include "elements/base/logging.hpp"
#include "kernels/sensor/sensor.hpp"

namespace beltvision {
namespace {

// Kernels load whole words at a row's end, and a sink may write the padding out. New CUDA memory holds
// whatever was there before.
void clear_if_new(GstBuffer* frame, Device& gpu) {
  static const GQuark kCleared = g_quark_from_static_string("beltvision-cleared");
  if (gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(frame), kCleared) != nullptr) return;
  GstMapInfo map;
  if (!gst_buffer_map(frame, &map, static_cast<GstMapFlags>(GST_MAP_WRITE | gst_cuda::kMapOnDevice))) return;
  const auto unmap = [frame](GstMapInfo* mapped) { gst_buffer_unmap(frame, mapped); };
  const std::unique_ptr<GstMapInfo, decltype(unmap)> mapped(&map, unmap);
  gpu.clear(map.data, map.size);
  gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(frame), kCleared, frame, nullptr);
}

void join_side(ChainMeta& chain, Device& device) {
  if (!chain.side) return;
  chain.submit();
  device.follow_queue(*std::exchange(chain.side, nullptr));
}

void settle_on(Device& device, ChainMeta& chain, GstElement* element, const char* why) {
  if (chain.queued) {
    LOG_STEP(element, "waiting for the GPU, for {}", why);
    const DeviceScope scope(device);
    join_side(chain, device);
    device.submit();
    device.wait();
  }
  chain.queued = false;
  chain.source = {};
}

}  // namespace

void settle(ChainMeta& chain, GstElement* element, const char* why) {
  settle_on(*chain.placement.device, chain, element, why);
}

Ref<GstBuffer> Stream::acquire_output() {
  if (!output_pool) output_pool.emplace(output, placement.context.get());
  Ref<GstBuffer> frame = output_pool->acquire();
  if (output.cuda_memory) clear_if_new(frame.get(), *device());
  return frame;
}

Frame::Frame(Stream& stream, GstBuffer* input, GstBuffer* output, GstClockTime stream_time, int place)
    : stream_(stream),
      input_(input),
      output_(output),
      stream_time_(stream_time),
      place_(place),
      chain_(Meta<ChainMeta>::find(input)) {
  const bool same_queue = chain_ != nullptr && chain_->placement.device == stream.device();
  if (chain_ != nullptr && !same_queue) {
    ChainMeta upstream = *chain_;  // a filter's input may be shared, and is not ours to change
    settle(upstream, stream.element, "the work of an element on another stream");
  } else if (chain_ != nullptr && chain_->side && input != output) {
    stream.device()->follow_queue(*chain_->side);
  }
  if (input != output || !same_queue)
    chain_ = &Meta<ChainMeta>::attach(output, {stream.placement, stream.output.size()});
}

Device& Frame::queue() {
  if (stream_.placement.context) {
    chain_->queued = true;
    device()->hold_back();
    if (input_ != output_ && !chain_->source) chain_->source = Ref<GstBuffer>::share(input_);
  }
  return *device();
}

void Frame::queue_aside(const DevicePtr& side) {
  if (&queue() != side.get() && chain_->side != side) {
    join();
    side->follow_queue(*stream_.device());
    chain_->side = side;
  }
  side->hold_back();
}

Device& Frame::queue_after(const DevicePtr& maker) {
  if (chain_->side != maker) return queue();
  queue_aside(maker);
  return *maker;
}

void Frame::join() {
  join_side(*chain_, *device());
  if (Milestone* side = std::exchange(side_milestone_, nullptr)) side->await(queue());
}

void Frame::wait(const char* why) { settle_on(*device(), *chain_, stream_.element, why); }

void Frame::take_off(const Milestones& milestones) {
  chain_->submit();
  if (chain_->queued) (trunk_milestone_ = milestones.trunk.get())->set(*stream_.device());
  if (const DevicePtr side = std::exchange(chain_->side, nullptr))
    (side_milestone_ = milestones.side.get())->set(*side);
}

void Frame::go_on_in(const DevicePtr& branch) {
  branch_ = &branch;
  if (Milestone* trunk = std::exchange(trunk_milestone_, nullptr)) trunk->await(*branch);
}

bool Frame::on_device(GstBuffer* buffer) const {
  return stream_.placement.context && gst_cuda::context_of(buffer) == stream_.placement.context.get();
}

const Image& Frame::map_input(GstMapFlags access) {
  if (!input_map_) {
    const bool there = on_device(input_);
    if (!there && stream_.input.cuda_memory)
      LOG_STEP(stream_.element, "downloading the frame, to work on it elsewhere");
    input_map_.emplace(input_, stream_.input, access, there);
    if (void* producer = there ? gst_cuda::busy_stream(input_) : nullptr) queue().follow(producer);
  }
  return input_map_->image();
}

bool Frame::usable_in_place(const Image& image) const {
  return !stream_.placement.context ||
         (on_device(input_) &&
          std::all_of(image.planes.begin(), image.planes.end(), [](Plane p) { return p.aligned(); }));
}

void Frame::log_copy(const char* part) const {
  LOG_STEP(stream_.element, "{} the {}", on_device(input_) ? "aligning" : "uploading", part);
}

ConstPlane Frame::luma() {
  Device& device = queue();
  if (chain_->luma) return chain_->luma->luma();
  const Image& mapped = map_input(GST_MAP_READ);
  const bool plain = has_plain_luma(mapped.format) && mapped.sensor.mosaic == Mosaic::none;
  if (plain && usable_in_place(mapped)) return mapped.luma();
  const auto copy = stream_.luma_copies.acquire([&] { return ImageBuffer(stream_.device(), mapped.size()); });
  if (plain) log_copy("luma");
  plain ? copy_image(device, copy->image(), mapped) : extract_luma(device, pixels(), copy->luma());
  chain_->luma = copy;
  return copy->luma();
}

ConstImage Frame::samples() {
  Device& device = queue();
  if (samples_) return *samples_;
  const Image& mapped = map_input(GST_MAP_READ);
  if (usable_in_place(mapped)) return mapped;
  input_copy_ = stream_.input_copies.acquire(
      [&] { return ImageBuffer(stream_.device(), mapped.size(), mapped.format); });
  log_copy("frame");
  copy_image(device, input_copy_->image(), mapped);
  samples_ = input_copy_->image();
  samples_->sensor = mapped.sensor;
  return *samples_;
}

ConstImage Frame::pixels() {
  const ConstImage given = samples();
  if (given.sensor.mosaic == Mosaic::none) return given;
  if (!demosaiced_) {
    demosaiced_ = stream_.demosaiced.acquire(
        [&] { return ImageBuffer(stream_.device(), given.size(), PixelFormat::rgbx); });
    demosaic(queue(), given, demosaiced_->image());
  }
  return demosaiced_->image();
}

Image Frame::output() {
  const Image& mapped =
      output_map_.emplace(output_, stream_.output, GST_MAP_WRITE, on_device(output_)).image();
  if (!stream_.placement.context || on_device(output_)) return mapped;
  if (!stream_.output_copy.device())
    stream_.output_copy = ImageBuffer(stream_.device(), mapped.size(), mapped.format);
  return stream_.output_copy.image();
}

Frame::Canvas Frame::canvas() {
  // Mapping shared memory for writing copies it outside our queue, and the host must not overtake an upload.
  if (!on_device(input_) || !gst_buffer_is_all_memory_writable(input_)) wait("a frame to draw on");
  join();
  chain_->luma = nullptr;
  input_map_.reset();
  has_canvas_ = true;
  return {map_input(GST_MAP_READWRITE), on_device(input_)};
}

// A pad probe that maps the frame waits for the kernels that have started, and knows of no others.
void Frame::finish() {
  if (output_map_ || has_canvas_) device()->submit();
  if (!output_map_ || !stream_.output_copy.device()) return;
  LOG_STEP(stream_.element, "downloading the output, since downstream takes no CUDA memory");
  copy_image(queue(), output_map_->image(), stream_.output_copy.image());
  wait("the download");
}

Ref<GstBuffer> Frame::download() {
  Ref<GstBuffer> copy = stream_.acquire_output();
  const MappedFrame target(copy.get(), stream_.output, GST_MAP_WRITE);
  LOG_STEP(stream_.element, "downloading the frame, since downstream takes no CUDA memory");
  copy_image(queue(), target.image(), map_input(GST_MAP_READ));
  wait("the download");
  copy_metadata(copy.get(), output_, Pixels::same);
  return copy;
}

}  // namespace beltvision
