// Decides who may ask at all.
#pragma once

#include "cli/web/http.hpp"
#include "cli/web/site.hpp"

namespace beltvision::cli::web {

class Guard {
 public:
  explicit Guard(const SiteSettings& settings);

  // Throws a Refusal if the request is for another host name, or comes from another site's page.
  void check_origin(const Request& request) const;
  // True if no token is needed, or the request has it or the cookie.
  [[nodiscard]] bool knows(const Request& request) const;
  // For Set-Cookie. It stands for the token in a browser, and does not reveal it.
  [[nodiscard]] std::string cookie() const;

 private:
  std::string token_, cookie_;
  std::vector<std::string> hosts_;
};

}  // namespace beltvision::cli::web
