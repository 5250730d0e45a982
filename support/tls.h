// Loads certificates and keys from PEM text into an OpenSSL context, for a client or a server. The
// caller owns the context.
#pragma once

#include <string>

#include "core/status.h"

struct ssl_ctx_st;

namespace berth {

// Requires the peer to present a certificate from one of the authorities in `pem`.
absl::Status TrustOnly(ssl_ctx_st* context, const std::string& pem);

// Presents this certificate to the peer, followed by any intermediates in the same text.
absl::Status UseIdentity(ssl_ctx_st* context, const std::string& certificate_pem,
                         const std::string& key_pem);

}  // namespace berth
