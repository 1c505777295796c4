#include <future>
#include <thread>

#include "belt/line/calibration.hpp"
#include "belt/monitor/alarm_rules.hpp"
#include "cli/media/belt_search.hpp"
#include "cli/media/encoding.hpp"
#include "cli/web/api.hpp"
#include "cli/web/lesson_folder.hpp"
#include "cli/web/saving.hpp"
#include "kernels/warp/warp.hpp"

namespace beltvision::cli::web {
namespace {

Calibration calibration_in(const Json& body, Size camera) {
  return {camera, corners_in(body), number_in(body, "width_mm"), number_in(body, "length_mm"),
          number_in(body, "length_ratio")};
}

// A level that is given as its default stays out of the file, as the command leaves it.
void read_level(const Json& body, const std::string& name, double usual, std::optional<Distance>& level) {
  const auto percent = number_in(body, (name + "_percent").c_str());
  const auto mm = number_in(body, (name + "_mm").c_str());
  if (percent && mm) throw InputError("The {} level is given in percent and in millimetres. Keep one.", name);
  if (!percent && !mm) return;
  const Distance given = mm ? Distance{*mm, Distance::Unit::mm} : Distance{percent.value_or(0)};
  if (!(given.value > 0)) throw InputError("The {} level must be above 0.", name);
  if (given != level.value_or(Distance{usual})) level = given;
}

bool is_same_view(const Calibration& a, const Calibration& b) {
  return a.image_size == b.image_size && json_of(a.corners) == json_of(b.corners) &&
         a.width_mm == b.width_mm && a.known_ratio() == b.known_ratio();
}

struct LiveOpening {
  Opening opening;
  std::vector<PhotoPtr> photos;  // of its pictures
};

// Starts with `first`, and ends early if the video does, or changes its size.
LiveOpening watch_live(const Call& call, PhotoPtr first, size_t pictures, Opening::Speed speed) {
  const Size size = first->shot.camera;
  LiveOpening live{Opening(speed), {std::move(first)}};
  const auto has_video = [&] { return call.camera->status().record->belt.state != BeltState::no_video; };
  Clock::time_point due = Clock::now();
  const Clock::time_point end =
      due + from_seconds(static_cast<double>(pictures - 1) * Opening::kSecondsApart);
  // The album's pictures come too slowly to show motion.
  auto filming = std::async(std::launch::async, [&] {
    while (Clock::now() < end && has_video()) {
      const std::optional<Shot> shot = call.camera->shoot(kMaxSide, end - Clock::now());
      if (!shot || shot->camera != size) break;
      const std::optional<int64_t> time = shot->record.stream_time_ns;
      live.opening.add_frame(shot->picture, to_seconds(time ? Duration(*time) : Clock::now() - end));
    }
  });
  while (live.photos.size() < pictures && has_video()) {
    std::this_thread::sleep_until(due += from_seconds(Opening::kSecondsApart));
    PhotoPtr photo = call.album->full_size(*call.camera, live.photos.back()->id);
    if (photo->shot.camera != size) break;
    live.photos.push_back(std::move(photo));
  }
  filming.get();
  for (const PhotoPtr& photo : live.photos) live.opening.pictures.push_back(photo->shot.picture);
  return live;
}

Json check_of(const std::vector<Remark>& remarks) {
  Json list = Json::array();
  for (const auto& [topic, finding, cure] : remarks)
    list.push_back({{"topic", topic}, {"finding", finding}, {"cure", cure.empty() ? Json() : Json(cure)}});
  return list;
}

Picture warped(const Picture& picture, const View& view) {
  const Ref caps(gst_caps_copy(picture.format.caps.get()));
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, view.size.width, "height", G_TYPE_INT,
                      view.size.height, nullptr);
  const VideoFormat format(caps.get());
  Picture result{Ref(gst_buffer_new_allocate(nullptr, format.info.size, nullptr)), format};
  Warp({view.to_camera, format.black(), format.chroma_site()})
      .run(*open_cpu(), MappedFrame(picture.buffer.get(), picture.format, GST_MAP_READ).image(),
           MappedFrame(result.buffer.get(), format, GST_MAP_WRITE).image());
  return result;
}

}  // namespace

Reply post_freeze(const Call& call) {
  const Json body = body_of(call.request, {"picture"});
  return {
      .body =
          call.album->freeze(body.empty() ? call.album->full_size(*call.camera, 0) : call.photo(body))->json};
}

Reply post_search(const Call& call) {
  body_of(call.request, {});
  const auto [opening, photos] =
      watch_live(call, call.album->full_size(*call.camera, 0), Opening::kPictures, Opening::Speed::unchecked);
  const BeltSearch search(opening);
  const Finding& finding = search.finding;
  Json result = Json::parse(call.album->freeze(photos.at(finding.picture))->json);
  result.update({{"corners", finding.corners ? json_of(*finding.corners) : Json()},
                 {"confidence", finding.confidence},
                 {"found", search.found()}});
  return reply_with(result);
}

Reply post_rectify(const Call& call) {
  constexpr double kLongestSide = 720;
  const Json body = body_of(call.request, {"picture", "corners", "width_mm", "length_mm", "length_ratio"});
  const PhotoPtr photo = call.photo(body);
  Calibration calibration = calibration_in(body, photo->shot.camera);
  if (const auto config = call.camera->status().config) calibration.lens = config->belt.lens;
  const Size whole = checked_view(calibration).size;
  const double scale = std::min(1.0, kLongestSide / std::max(whole.width, whole.height));
  const View view = View::rectified(calibration, calibration.image_size,
                                    {even_side(scale * whole.width), even_side(scale * whole.height)});
  const BeltFrame& belt = view.belt.value();
  return reply_with(
      {{"size", json_of(view.size)},
       {"edges", Json::array({belt.origin.x - belt.width_px / 2, belt.origin.x + belt.width_px / 2})},
       {"jpeg", base64_jpeg(warped(photo->shot.picture, view))}});
}

Reply post_calibration(const Call& call) {
  const Json body = body_of(call.request, {"picture", "corners", "width_mm", "length_mm", "length_ratio",
                                           "warning_percent", "warning_mm", "trip_percent", "trip_mm",
                                           "latch", "guards", "teach_again", "learn_again"});
  const PhotoPtr photo = call.photo(body);
  Config config = recalibrated(call.config, calibration_in(body, photo->shot.camera), Unreadable::refuse);
  const View view = checked_view(config.belt);
  config.edges.guards = flag_in(body, "guards").value_or(config.edges.guards);
  if (const int bits = call.camera->settings().bit_depth; bits > 0) config.bit_depth = bits;
  AlarmSettings& alarms = config.alarms;
  read_level(body, "warning", AlarmSettings::kWarningPercent, alarms.both.warning);
  read_level(body, "trip", AlarmSettings::kTripPercent, alarms.both.trip);
  if (const auto latch = flag_in(body, "latch"); latch && latch != alarms.latch.value_or(false))
    alarms.latch = latch;
  AlarmRules::from(alarms, config.belt.width_mm);

  // Saving another alarm level must not make a knock or a drift the normal.
  const std::shared_ptr<const Config> before = call.camera->status().config;
  const bool learns = flag_in(body, "learn_again").value_or(false) || !before || !before->edges.reference ||
                      !is_same_stretch(before->edges.reference->corners, stretch_of(view));
  // The corners lie on the frozen picture, and a few live ones tell the belt from what it carries.
  constexpr size_t kPictures = 6;
  const Commissioning learned =
      watch_live(call, photo, kPictures, Opening::Speed::checked).opening.commission(config.belt);
  config.edges.reference_file = learns ? reference_beside(call.config) : before->edges.reference_file;

  // A model knows its items by their size and shape in the rectified view, which the calibration decides.
  const LessonFolder folder(call.config);
  Edit edit{config, {}, folder.model(), learns ? std::optional(learned.reference) : std::nullopt};
  try {
    if (flag_in(body, "teach_again").value_or(true) && folder.serves(config) &&
        !(before && is_same_view(before->belt, config.belt)))
      edit.model = folder.train(config.belt);
  } catch (const InputError& error) {
    throw InputError("Nothing was saved, because the items could not be taught again. {}", error.what());
  }
  save_and_apply(call, edit);
  return reply_with({{"file", call.config.filename().string()},
                     {"taught_again", edit.model.has_value()},
                     {"learned", learns},
                     {"check", check_of(learned.remarks)}});
}

}  // namespace beltvision::cli::web
