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

}  // namespace beltvision::cli::web
