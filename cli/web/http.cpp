#include "belt/text.hpp"
#include "cli/web/json.hpp"

namespace beltvision::cli::web {

std::string field(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

Reply Reply::error(Status status, const std::string& message) {
  return reply_with({{"error", message}}, status);
}

Reply Reply::of_exception() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return error(refusal.status(), refusal.what());
  } catch (const InputError& problem) {
    return error(Status::bad_request, problem.what());
  } catch (const Json::exception& problem) {
    return error(Status::bad_request,
                 fmt::format("The body is not as the API describes: {}", problem.what()));
  } catch (const std::exception& problem) {
    return error(Status::failure, problem.what());
  }
}

Reply reply_with(const Json& value, Status status) {
  // Names come from files too, and need not be UTF-8.
  return {.status = status, .body = value.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

Json body_of(const Request& request, std::initializer_list<std::string_view> keys) {
  static constexpr int kMaxDepth = 8;
  if (request.body.empty()) return Json::object();
  if (!lower_case(field(request.headers, "content-type")).starts_with("application/json"))
    throw Refusal(Status::wrong_type, "The body must be JSON. Send it with Content-Type: application/json.");
  Json body = Json::parse(request.body, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMaxDepth) throw InputError("The body is nested more than {} deep.", kMaxDepth);
    return true;
  });
  if (!body.is_object()) throw InputError("The body must be a JSON object.");
  for (const auto& entry : body.items()) {
    if (std::find(keys.begin(), keys.end(), entry.key()) == keys.end())
      throw InputError("The body has the unknown key \"{}\". Use: {}.", entry.key(), listed(keys));
  }
  return body;
}

}  // namespace beltvision::cli::web
