// Makes the webhook's certificates, and the bundle of them that the API server trusts.
#pragma once

#include <chrono>
#include <string>

#include "support/http_server.h"

namespace berth::webhook {

using WallTime = std::chrono::system_clock::time_point;

inline constexpr std::size_t kMostCertificatesInBundle = 32;

// Returns a new key with a self-signed certificate for the DNS name `host`. The certificate cannot
// sign others, so trusting it trusts nothing but this key.
absl::StatusOr<TlsIdentity> MakeCertificate(const std::string& host, WallTime from, WallTime until);

// Returns the PEM text `bundle` with `certificate` at its end. It drops the certificates that have
// expired by `now`, whatever is no certificate, and the earliest entries of a bundle that is full.
std::string AddToBundle(const std::string& bundle, const std::string& certificate, WallTime now);

}  // namespace berth::webhook
