#include "extender/webhook/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <deque>
#include <memory>

#include "core/text.h"

namespace berth::webhook {
namespace {

template <typename T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, decltype([](T* object) { kFree(object); })>;

template <typename Write>
std::string AsPem(Write write) {
  const Owned<BIO, BIO_free_all> memory(BIO_new(BIO_s_mem()));
  if (write(memory.get()) != 1) return {};
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &text));
  return {text, size};
}

std::string CertificateAsPem(X509* certificate) {
  return AsPem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

bool AddExtension(X509* certificate, int id, const std::string& value) {
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

// Go looks an issuer up by its name, and tries only so many that have the same.
bool SetRandomSerialAndName(X509* certificate) {
  const Owned<BIGNUM, BN_free> serial(BN_new());
  if (BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) != 1) return false;
  const std::string name =
      "berth-webhook-" + std::to_string(BN_mod_word(serial.get(), 1'000'000'000));
  X509_NAME* subject = X509_get_subject_name(certificate);
  return BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr &&
         X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                    reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                    0) == 1 &&
         X509_set_issuer_name(certificate, subject) == 1;
}

}  // namespace

absl::StatusOr<TlsIdentity> MakeCertificate(const std::string& host, WallTime from,
                                            WallTime until) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key(EVP_EC_gen("P-256"));
  const Owned<X509, X509_free> owned(X509_new());
  X509* certificate = owned.get();
  const bool made = key && owned && X509_set_version(certificate, X509_VERSION_3) == 1 &&
                    SetRandomSerialAndName(certificate) &&
                    ASN1_TIME_set(X509_getm_notBefore(certificate),
                                  std::chrono::system_clock::to_time_t(from)) != nullptr &&
                    ASN1_TIME_set(X509_getm_notAfter(certificate),
                                  std::chrono::system_clock::to_time_t(until)) != nullptr &&
                    X509_set_pubkey(certificate, key.get()) == 1 &&
                    AddExtension(certificate, NID_subject_alt_name, "DNS:" + host) &&
                    AddExtension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
                    AddExtension(certificate, NID_ext_key_usage, "serverAuth") &&
                    X509_sign(certificate, key.get(), EVP_sha256()) > 0;
  if (!made) return absl::InternalError("OpenSSL could not make a certificate for " + Quoted(host));
  return TlsIdentity{CertificateAsPem(certificate), AsPem([&](BIO* out) {
                       return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr,
                                                       nullptr);
                     })};
}

std::string AddToBundle(const std::string& bundle, const std::string& certificate, WallTime now) {
  const Owned<BIO, BIO_free_all> reader(
      BIO_new_mem_buf(bundle.data(), static_cast<int>(bundle.size())));
  std::time_t time = std::chrono::system_clock::to_time_t(now);
  std::deque<std::string> kept;
  while (const Owned<X509, X509_free> other{
      PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)}) {
    std::string text = CertificateAsPem(other.get());
    if (X509_cmp_time(X509_get0_notAfter(other.get()), &time) > 0 && text != certificate)
      kept.push_back(std::move(text));
  }
  ERR_clear_error();  // The end of the text counts as an error.
  kept.push_back(certificate);
  while (kept.size() > kMostCertificatesInBundle) kept.pop_front();
  return Join(kept, "");
}

}  // namespace berth::webhook
