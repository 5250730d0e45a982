# shellcheck shell=bash disable=SC2154
# Keys, tokens and kubeconfigs, made afresh for each lab.

# add_user FILE_NAME USER GROUP
add_user() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$2,$1,$3" >>"$lab/tokens.csv"
  cat >"$lab/$1.kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: lab
contexts:
- name: lab
  context: {cluster: lab, user: $1}
clusters:
- name: lab
  cluster:
    server: https://$api_server
    certificate-authority-data: $(base64 -w 0 "$lab/apiserver.crt")
users:
- name: $1
  user: {token: "$token"}
END
  chmod 600 "$lab/$1.kubeconfig"
}

make_credentials() {
  local node names=IP:${node_address[local]},IP:$kubernetes_service,IP:127.0.0.1
  quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -subj /CN=berth-lab -addext "subjectAltName=$names,DNS:kubernetes.default.svc" \
    -keyout "$lab/apiserver.key" -out "$lab/apiserver.crt"
  openssl ecparam -name prime256v1 -genkey -noout -out "$lab/service-accounts.key"
  add_user admin admin system:masters
  for node in "${nodes[@]}"; do
    add_user "$node" "system:node:$node" system:nodes
  done
}
