#include "cli/web/page_files.hpp"

#include <gio/gio.h>

#include <memory>

GResource* page_get_resource();  // generated from page.gresource.xml

namespace beltvision::cli::web {

std::optional<Reply> page_file(const std::string& path) {
  const std::unique_ptr<GBytes, void (*)(GBytes*)> bytes(
      g_resource_lookup_data(page_get_resource(), ("/page" + path).c_str(), G_RESOURCE_LOOKUP_FLAGS_NONE,
                             nullptr),
      g_bytes_unref);
  if (!bytes) return std::nullopt;
  const Fields types{
      {".html", "text/html"}, {".css", "text/css"}, {".js", "text/javascript"}, {".svg", "image/svg+xml"}};
  gsize size = 0;
  const auto* text = static_cast<const char*>(g_bytes_get_data(bytes.get(), &size));
  return Reply{.type = field(types, Path(path).extension()) + "; charset=utf-8", .body = {text, size}};
}

}  // namespace beltvision::cli::web
