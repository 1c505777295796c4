#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "cli/web/http.hpp"

namespace beltvision::cli::web {

using Json = nlohmann::json;

Reply reply_with(const Json& value, Status status = Status::ok);

// The request's object. An empty body is an empty one. Throws an InputError for a key that is not listed.
Json body_of(const Request& request, std::initializer_list<std::string_view> keys);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace beltvision::cli::web
