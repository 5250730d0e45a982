// Finds the API server's address, the authority that signs its certificate, and the credentials
// with which this program logs in.
#pragma once

#include <string>

#include "core/status.h"
#include "support/http_server.h"

namespace berth::kube {

struct Credentials {
  Endpoint server;
  std::string path_prefix;  // For a server behind a proxy.
  std::string server_name;  // The name that the server's certificate must have.
  std::string authority;    // PEM text. If empty, the system's authorities are trusted.
  std::string certificate;  // The client certificate as PEM text, as is the key.
  std::string key;
  std::string token;
  std::string token_file;  // If set, it is used instead of `token`, and is read again often.
};

// Reads them from a pod's environment variables and its service account's files.
absl::StatusOr<Credentials> InClusterCredentials();

// Reads them from a kubeconfig file's current context. It refuses plain HTTP, unverified TLS, and
// logins that run another program.
absl::StatusOr<Credentials> LoadKubeconfig(const std::string& path);

}  // namespace berth::kube
