# shellcheck shell=bash source-path=SCRIPTDIR
# Everything that a test can call.

E2E_LIB=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=${E2E_LIB%/tests/e2e/lib}
TEST_START=$(date -u +%FT%TZ)
SKIPPED=77 # The status of a test that cannot run on this cluster.
export E2E_LIB ROOT TEST_START SKIPPED

source "$E2E_LIB/assert.sh"
source "$E2E_LIB/cluster.sh"
source "$E2E_LIB/objects.sh"
source "$E2E_LIB/restarts.sh"
source "$E2E_LIB/enforcement.sh"
source "$E2E_LIB/invariants.sh"
source "$E2E_LIB/disks.sh"
source "$E2E_LIB/kubelet.sh"
