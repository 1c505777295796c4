// A camera for the tests: serves a launch line that ends in an RTP payloader named pay0, on loopback.
//   rtsp-camera PORT LINE [USER PASSWORD]
// It prints its address once it listens. Port 0 takes a free one.
#include <fmt/core.h>
#include <gst/rtsp-server/rtsp-server.h>

#include <cstdio>

#include "elements/base/ref.hpp"

namespace {

using beltvision::Ref;

void ask_for_login(GstRTSPServer* server, GstRTSPMediaFactory* stream, const char* user,
                   const char* password) {
  const Ref auth(gst_rtsp_auth_new());
  GstRTSPToken* token =
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, "viewer", nullptr);
  gst_rtsp_auth_set_supported_methods(auth.get(), GST_RTSP_AUTH_DIGEST);
  gst_rtsp_auth_add_digest(auth.get(), user, password, token);
  gst_rtsp_token_unref(token);
  gst_rtsp_server_set_auth(server, auth.get());
  gst_rtsp_media_factory_add_role(stream, "viewer", GST_RTSP_PERM_MEDIA_FACTORY_ACCESS, G_TYPE_BOOLEAN, TRUE,
                                  GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT, G_TYPE_BOOLEAN, TRUE, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(nullptr, nullptr);
  if (argc != 3 && argc != 5) {
    fmt::print(stderr, "rtsp-camera PORT LINE [USER PASSWORD]\n");
    return 2;
  }
  const Ref server(gst_rtsp_server_new());
  gst_rtsp_server_set_address(server.get(), "127.0.0.1");
  gst_rtsp_server_set_service(server.get(), argv[1]);
  GstRTSPMediaFactory* stream = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_launch(stream, fmt::format("( {} )", argv[2]).c_str());
  gst_rtsp_media_factory_set_shared(stream, TRUE);
  if (argc == 5) ask_for_login(server.get(), stream, argv[3], argv[4]);
  gst_rtsp_mount_points_add_factory(Ref(gst_rtsp_server_get_mount_points(server.get())).get(), "/stream",
                                    stream);
  if (gst_rtsp_server_attach(server.get(), nullptr) == 0) {
    fmt::print(stderr, "rtsp-camera: cannot listen on port {}\n", argv[1]);
    return 3;
  }
  fmt::print("rtsp://127.0.0.1:{}/stream\n", gst_rtsp_server_get_bound_port(server.get()));
  std::fflush(stdout);
  for (;;) g_main_context_iteration(nullptr, TRUE);
}
