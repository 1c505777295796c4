#include "belt/record_text.hpp"
#include "cli/web/guard.hpp"
#include "cli/web/listener.hpp"

namespace beltvision::cli {

using namespace web;

class Site::Server {
 public:
  Server(const SiteSettings& settings, SiteContent content)
      : content_(std::move(content)),
        guard_(settings),
        listener_(settings.listen, [this](const Request& request) { return answer(request); }) {}

  [[nodiscard]] std::string address() const { return fmt::format("http://{}/", listener_.address()); }

 private:
  [[nodiscard]] Answer answer(const Request& request) const {
    guard_.check_origin(request);
    if (!guard_.knows(request)) {
      Reply reply = Reply::error(Status::unauthorized, "The token is missing or wrong.");
      reply.headers["WWW-Authenticate"] = "Bearer";
      return reply;
    }
    if (request.method != "GET") throw Refusal(Status::method_not_allowed, "Use GET.");
    if (request.path == "/metrics" && content_.metrics)
      return Reply{.type = "text/plain; version=0.0.4; charset=utf-8", .body = content_.metrics()};
    if (request.path == "/healthz" && content_.health) {
      const SiteContent::Health health = content_.health();
      return Reply{health.well ? Status::ok : Status::unavailable, "text/plain; charset=utf-8", health.text};
    }
    if (request.path != "/api/cameras") throw Refusal(Status::not_found, "There is no such page.");
    std::string list = "[";
    for (const auto& camera : content_.cameras()) {
      if (list.size() > 1) list += ',';
      append_json(list, *camera->status().record);
    }
    return Reply{.body = list + "]"};
  }

  SiteContent content_;
  Guard guard_;
  Listener listener_;
};

Site::Site(const SiteSettings& settings, SiteContent content) {
  settings.check();
  server_ = std::make_unique<Server>(settings, std::move(content));
}

Site::~Site() = default;

std::string Site::address() const { return server_->address(); }

}  // namespace beltvision::cli
