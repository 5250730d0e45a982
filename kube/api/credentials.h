// Where the API server is, how to recognise it, and who we are to it.
#pragma once

#include <string>

#include "core/status.h"
#include "support/http_server.h"

namespace berth::kube {

struct Credentials {
  Endpoint server;
  std::string path_prefix;  // For a server behind a proxy.
  std::string server_name;  // What its certificate must name.
  std::string authority;    // PEM. Empty: the system's authorities.
  std::string certificate;  // PEM, as is the key.
  std::string key;
  std::string token;
  std::string token_file;  // Wins over `token`, and may be replaced at any time.
};

// From the environment and the service account's files.
absl::StatusOr<Credentials> InClusterCredentials();

// The current context. Refuses plain HTTP, unverified TLS, and logins that run a program.
absl::StatusOr<Credentials> LoadKubeconfig(const std::string& path);

}  // namespace berth::kube
