// Makes self-signed TLS certificates and their keys for tests.
#pragma once

#include <string>

namespace berth {

// A self-signed certificate, which is therefore its own authority, and its key: two PEM files.
struct Identity {
  std::string certificate;
  std::string key;
};

// Writes `stem`.crt and `stem`.key. `name` is like "IP:127.0.0.1" or "DNS:api.example".
Identity MakeIdentity(const std::string& stem, const std::string& name = "IP:127.0.0.1");

}  // namespace berth
