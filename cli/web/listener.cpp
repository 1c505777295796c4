#include "cli/web/listener.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <future>
#include <list>
#include <thread>

#include "cli/web/messages.hpp"
#include "elements/base/ref.hpp"

namespace beltvision::cli::web {
namespace {

// Idle clients must not use up the descriptors that the cameras need.
constexpr size_t kMaxConnections = 128, kMaxJobs = 48;
constexpr guint kIdleSeconds = 30;

Ref<GSocket> bound_socket(const Endpoint& listen) {
  const Ref address(g_inet_socket_address_new_from_string(listen.host.c_str(), listen.port));
  GError* failure = nullptr;
  Ref socket(g_socket_new(g_socket_address_get_family(address.get()), G_SOCKET_TYPE_STREAM,
                          G_SOCKET_PROTOCOL_TCP, &failure));
  if (socket) g_socket_set_listen_backlog(socket.get(), kMaxConnections);
  if (socket && g_socket_bind(socket.get(), address.get(), TRUE, &failure) != 0)
    g_socket_listen(socket.get(), &failure);
  if (const Owned<GError> error{failure})
    throw InputError("Cannot listen on {}: {}. Choose another address or port.", listen.text(),
                     error->message);
  g_socket_set_blocking(socket.get(), FALSE);
  return socket;
}

std::string address_of(GSocket* socket) {
  const Ref address(g_socket_get_local_address(socket, nullptr));
  return take_text(g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address.get())));
}

}  // namespace

class Listener::Loop {
 public:
  Loop(Ref<GSocket> socket, Handler handler)
      : socket_(std::move(socket)), handler_(std::move(handler)), thread_([this] { run(); }) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    stopping_ = true;
    g_main_context_wakeup(context_.get());
    thread_.join();
  }

 private:
  struct Waiting {
    Ref<SoupServerMessage> message;
    std::future<Reply> reply;
    std::jthread thread;
  };

  void run() {
    g_main_context_push_thread_default(context_.get());
    server_ = Ref(soup_server_new("server-header", "beltvision", nullptr));
    soup_server_add_handler(server_.get(), nullptr, on_request, this, nullptr);
    // An early handler would miss the requests that libsoup itself refuses, and whose bodies it still reads.
    g_signal_connect(server_.get(), "request-started",
                     G_CALLBACK(+[](SoupServer*, SoupServerMessage* message) {
                       g_signal_connect(message, "got-headers", G_CALLBACK(limit_body), nullptr);
                     }),
                     nullptr);
    GSource* arrivals = g_socket_create_source(socket_.get(), G_IO_IN, nullptr);
    g_source_set_callback(arrivals, G_SOURCE_FUNC(on_arrival), this, nullptr);
    g_source_attach(arrivals, context_.get());
    while (!stopping_) {
      g_main_context_iteration(context_.get(), TRUE);
      waiting_.remove_if(deliver);
    }
    g_source_destroy(arrivals);
    g_source_unref(arrivals);
    g_socket_close(socket_.get(), nullptr);
    for (const Ref<GSocket>& client : clients_) g_socket_shutdown(client.get(), TRUE, TRUE, nullptr);
    for (Waiting& waiting : waiting_) waiting.reply.wait();
    waiting_.remove_if(deliver);
    while (g_main_context_iteration(context_.get(), FALSE) != 0) continue;
    server_ = {};
    g_main_context_pop_thread_default(context_.get());
  }

  static gboolean on_arrival(GSocket* socket, GIOCondition /*condition*/, Loop* self) {
    const Ref client(g_socket_accept(socket, nullptr, nullptr));
    if (!client) {
      // With no descriptor left, the loop would spin.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return G_SOURCE_CONTINUE;
    }
    self->clients_.remove_if([](const Ref<GSocket>& each) { return g_socket_is_closed(each.get()) != 0; });
    if (self->clients_.size() >= kMaxConnections) return G_SOURCE_CONTINUE;
    g_socket_set_timeout(client.get(), kIdleSeconds);
    g_socket_set_option(client.get(), IPPROTO_TCP, TCP_NODELAY, 1, nullptr);
    if (hand_over(self->server_.get(), client.get())) self->clients_.push_back(client);
    return G_SOURCE_CONTINUE;
  }

  static void on_request(SoupServer* /*server*/, SoupServerMessage* message, const char* path,
                         GHashTable* query, gpointer data) {
    auto* self = static_cast<Loop*>(data);
    try {
      if (self->stopping_) throw Refusal(Status::unavailable, "The server is stopping.");
      Answer answer = self->handler_(request_of(message, path, query));
      if (const Reply* reply = std::get_if<Reply>(&answer)) return send(message, *reply);
      self->start(message, std::get<Job>(std::move(answer)));
    } catch (const std::exception&) {
      send(message, Reply::of_exception());
    }
  }

  void start(SoupServerMessage* message, Job job) {
    if (waiting_.size() >= kMaxJobs) throw Refusal(Status::unavailable, "The server is busy. Try again.");
    std::packaged_task<Reply()> task([job = std::move(job)] {
      try {
        return job();
      } catch (const std::exception&) {
        return Reply::of_exception();
      }
    });
    std::future<Reply> reply = task.get_future();
    std::jthread thread([this, task = std::move(task)]() mutable {
      task();
      g_main_context_wakeup(context_.get());
    });
    waiting_.push_back({Ref<SoupServerMessage>::share(message), std::move(reply), std::move(thread)});
    soup_server_message_pause(message);
  }

  // True once the job is done.
  static bool deliver(Waiting& waiting) {
    if (waiting.reply.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    send(waiting.message.get(), waiting.reply.get());
    soup_server_message_unpause(waiting.message.get());
    return true;
  }

  Ref<GSocket> socket_;
  Handler handler_;
  std::unique_ptr<GMainContext, void (*)(GMainContext*)> context_{g_main_context_new(), g_main_context_unref};
  std::atomic<bool> stopping_ = false;
  // These three belong to the thread.
  Ref<SoupServer> server_;
  std::list<Ref<GSocket>> clients_;
  std::list<Waiting> waiting_;
  std::thread thread_;
};

Listener::Listener(const Endpoint& listen, Handler handler) {
  Ref socket = bound_socket(listen);
  address_ = address_of(socket.get());
  loop_ = std::make_unique<Loop>(std::move(socket), std::move(handler));
}

Listener::~Listener() = default;

}  // namespace beltvision::cli::web
