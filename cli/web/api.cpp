#include "cli/web/api.hpp"

namespace beltvision::cli::web {

std::optional<int64_t> Call::number(const char* name) const {
  if (!request.query.contains(name)) return std::nullopt;
  gint64 value = 0;
  if (g_ascii_string_to_signed(request.query.at(name).c_str(), 10, 0, G_MAXINT64, &value, nullptr) == 0)
    throw InputError("\"{}\" must be a whole number, from 0.", name);
  return value;
}

PhotoPtr Call::photo(const Json& body) const {
  const Json id = body.value("picture", Json());
  if (!id.is_number_integer()) throw InputError("\"picture\" must be the number that /api/freeze gave.");
  return album->find(id.get<int64_t>());
}

}  // namespace beltvision::cli::web
