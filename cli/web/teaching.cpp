#include "cli/web/api.hpp"
#include "cli/web/lesson_folder.hpp"
#include "cli/web/saving.hpp"

namespace beltvision::cli::web {
namespace {

constexpr size_t kMostBoxes = 200;

// As it is on the disk, so that what was changed there by hand is kept.
Config config_of(const Call& call) {
  if (!call.camera->status().config)
    throw Refusal(Status::conflict, "The camera is not calibrated. Items are taught after that.");
  return load_config(call.config);
}

std::vector<Label> labels_in(const Json& body, const char* key, const View& view) {
  const Json list = body.value(key, Json::array());
  if (!list.is_array() || list.size() > kMostBoxes)
    throw InputError("\"{}\" must be a list of at most {} boxes.", key, kMostBoxes);
  std::vector<Label> labels;
  for (const Json& box : list) {
    if (!box.is_object() || !box.value("class", Json()).is_string())
      throw InputError("Each box needs a \"class\" and \"corners\".");
    const Quad corners = corners_in(box);
    const std::optional<Quad> on_belt = view.to_camera.to_output(corners);
    const auto [a, b, c, d] = on_belt.value_or(Quad{});
    const Point centre = 0.25 * (a + b + c + d);
    if (!on_belt ||
        !(centre.x >= 0 && centre.y >= 0 && centre.x < view.size.width && centre.y < view.size.height))
      throw InputError(
          "A box lies outside the calibrated stretch of belt. Choose an item between the corners.");
    labels.push_back({box["class"].get<std::string>(), corners, true});
  }
  return labels;
}

Json json_of(const std::vector<Label>& labels) {
  Json list = Json::array();
  for (const Label& label : labels)
    list.push_back({{"class", label.class_name}, {"corners", web::json_of(label.corners)}});
  return list;
}

Json json_of(const LessonFolder& folder, const Config& config) {
  Json lessons = Json::array();
  for (const LessonFolder::Lesson& lesson : folder.lessons(config.belt.image_size))
    lessons.push_back(
        {{"lesson", lesson.number}, {"items", json_of(lesson.items)}, {"wrong", json_of(lesson.wrong)}});
  const bool in_use = folder.serves(config);
  return {{"folder", folder.path().filename().string()},
          {"in_use", in_use},
          {"other_model", in_use || config.model.empty() ? Json() : Json(config.model.filename().string())},
          {"lessons", lessons}};
}

// Returns how many items it presumed. With no item left to learn from, the model from before comes back.
size_t learn(const Call& call, const LessonFolder& folder, Config& config) {
  Assessment assessment;
  Edit edit{.model = folder.train(config.belt, &assessment), .model_path = folder.model()};
  // The configuration is written only if it must be, because that drops the comments in it.
  if (edit.model.has_value() != folder.serves(config)) {
    if (edit.model) folder.note_displaced(config.model);
    config.model = edit.model ? folder.model() : folder.displaced();
    edit.config = config;
  }
  save_and_apply(call, edit);
  return assessment.presumed;
}

int64_t lesson_named(const Call& call, const LessonFolder& folder) {
  const int64_t number = call.number("lesson").value_or(0);
  if (!std::filesystem::is_regular_file(folder.picture(number)))
    throw Refusal(Status::not_found, "There is no such lesson.");
  return number;
}

}  // namespace

Reply get_lessons(const Call& call) {
  return reply_with(json_of(LessonFolder(call.config), config_of(call)));
}

Reply get_lesson_picture(const Call& call) {
  const LessonFolder folder(call.config);
  return {.type = "image/png", .file = folder.picture(lesson_named(call, folder))};
}

Reply post_lesson(const Call& call) {
  const Json body = body_of(call.request, {"picture", "items", "wrong"});
  Config config = config_of(call);
  const PhotoPtr photo = call.photo(body);
  const View view = View::rectified(config.belt, photo->shot.camera);
  const LessonFolder::Lesson lesson{0, labels_in(body, "items", view), labels_in(body, "wrong", view)};
  const LessonFolder folder(call.config);
  if (lesson.items.empty() && (lesson.wrong.empty() || !folder.serves(config)))
    throw InputError("There is no item to learn from. Draw a box around one first.");

  const int64_t number = folder.add(photo->shot.picture, lesson);
  size_t presumed = 0;
  try {
    presumed = learn(call, folder, config);
  } catch (const std::exception&) {
    folder.remove(number);
    throw;
  }
  Json result = json_of(folder, config);
  result["presumed"] = presumed;
  return reply_with(result);
}

Reply delete_lesson(const Call& call) {
  Config config = config_of(call);
  const LessonFolder folder(call.config);
  folder.remove(lesson_named(call, folder));
  try {
    if (folder.serves(config)) learn(call, folder, config);
  } catch (const InputError& error) {
    throw InputError("The lesson is gone, but the model stays as it was. {}", error.what());
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.status(), "The lesson is gone, but the model stays as it was. {}", refusal.what());
  }
  return reply_with(json_of(folder, config));
}

}  // namespace beltvision::cli::web
