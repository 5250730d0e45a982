#include "kube/api/credentials.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "support/files.h"
#include "support/yaml.h"

namespace berth::kube {
namespace {

namespace fs = std::filesystem;

// The `kind` member of the entry called `name` in the list of that kind.
absl::StatusOr<Json> FindNamed(Json config, const std::string& kind, std::string_view name) {
  for (const Json entry : config[kind + "s"]) {
    if (entry["name"].Text() == name) return entry[kind];
  }
  return Invalid(fmt::format("there is no {} named \"{}\"", kind, name));
}

// Text that is given as KEY-data in base64, or as KEY naming a file. Empty if neither is there.
absl::StatusOr<std::string> InlineOrFile(Json holder, const std::string& key,
                                         const fs::path& folder) {
  if (const std::string data = holder[key + "-data"].String(); !data.empty()) {
    std::string text;
    if (!absl::Base64Unescape(data, &text)) return Invalid(key + "-data is not base64");
    return text;
  }
  if (holder[key].Text().empty()) return std::string();
  return Within(key, ReadFile(folder / holder[key].Text()));
}

absl::Status ReadCluster(Json cluster, const fs::path& folder, Credentials& credentials) {
  constexpr std::string_view kScheme = "https://";
  std::string_view url = cluster["server"].Text();
  if (!url.starts_with(kScheme)) return Invalid(fmt::format("server \"{}\" is not https", url));
  if (cluster["insecure-skip-tls-verify"].Bool().value_or(false)) {
    return Invalid("insecure-skip-tls-verify is not supported; give a certificate-authority");
  }
  url.remove_prefix(kScheme.size());
  while (url.ends_with('/')) url.remove_suffix(1);
  std::string address(url.substr(0, url.find('/')));
  credentials.path_prefix = url.substr(address.size());
  if (address.ends_with(']') || address.find(':') == std::string::npos) address += ":443";
  BERTH_ASSIGN_OR_RETURN(credentials.server, Within("server", ParseEndpoint(address)));
  credentials.server_name = cluster["tls-server-name"].String();
  if (credentials.server_name.empty()) credentials.server_name = credentials.server.host;
  BERTH_ASSIGN_OR_RETURN(credentials.authority,
                         InlineOrFile(cluster, "certificate-authority", folder));
  return absl::OkStatus();
}

absl::Status ReadUser(Json user, const fs::path& folder, Credentials& credentials) {
  for (const char* login : {"exec", "auth-provider", "username"}) {
    if (user[login].IsNull()) continue;
    return Invalid(fmt::format(
        "logging in by \"{}\" is not supported; use a token, a tokenFile or a client certificate",
        login));
  }
  credentials.token = user["token"].String();
  if (const std::string_view file = user["tokenFile"].Text(); !file.empty()) {
    credentials.token_file = folder / file;
  }
  BERTH_ASSIGN_OR_RETURN(credentials.certificate, InlineOrFile(user, "client-certificate", folder));
  BERTH_ASSIGN_OR_RETURN(credentials.key, InlineOrFile(user, "client-key", folder));
  return absl::OkStatus();
}

absl::StatusOr<Credentials> ParseKubeconfig(std::string text, const fs::path& folder) {
  BERTH_ASSIGN_OR_RETURN(const auto documents, ParseDocuments(std::move(text)));
  const Json config = documents.empty() ? Json() : documents.front().root();
  const std::string_view current = config["current-context"].Text();
  if (current.empty()) return Invalid("current-context is not set");
  BERTH_ASSIGN_OR_RETURN(const Json context, FindNamed(config, "context", current));
  BERTH_ASSIGN_OR_RETURN(const Json cluster,
                         FindNamed(config, "cluster", context["cluster"].Text()));
  BERTH_ASSIGN_OR_RETURN(const Json user, FindNamed(config, "user", context["user"].Text()));
  Credentials credentials;
  BERTH_RETURN_IF_ERROR(ReadCluster(cluster, folder, credentials));
  BERTH_RETURN_IF_ERROR(ReadUser(user, folder, credentials));
  return credentials;
}

}  // namespace

absl::StatusOr<Credentials> InClusterCredentials() {
  const std::string folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) {
    return Invalid("not in a pod, as KUBERNETES_SERVICE_HOST or _PORT is unset; pass --kubeconfig");
  }
  Credentials credentials{.server_name = host, .token_file = folder + "/token"};
  BERTH_ASSIGN_OR_RETURN(credentials.server, ParseEndpoint(fmt::format("[{}]:{}", host, port)));
  BERTH_ASSIGN_OR_RETURN(credentials.authority, ReadFile(folder + "/ca.crt"));
  return credentials;
}

absl::StatusOr<Credentials> LoadKubeconfig(const std::string& path) {
  BERTH_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  return Within(path, ParseKubeconfig(std::move(text), fs::path(path).parent_path()));
}

}  // namespace berth::kube
