// Between libsoup's messages and our requests and replies.
#pragma once

#include <libsoup/soup.h>

#include "cli/web/http.hpp"

namespace beltvision::cli::web {

// False if the client has gone.
bool hand_over(SoupServer* server, GSocket* client);

// For a message whose headers have come. It refuses at once if the body may be too large.
void limit_body(SoupServerMessage* message);

Request request_of(SoupServerMessage* message, const char* path, GHashTable* query);
void send(SoupServerMessage* message, const Reply& reply);

}  // namespace beltvision::cli::web
