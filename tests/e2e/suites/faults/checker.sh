# shellcheck shell=bash disable=SC2016
# The invariant checker itself must be able to fail.

test_the_checker_sees_each_kind_of_violation() {
  local placement
  placement=$(report '{numaNodes: [0], disks: [disk("a").id]}')
  record_history
  pod fits scheduler=nobody numa=1 disk=1 | create
  pod overbooked count=2 nodeName=local numa=1 disk=1 bandwidth=150M "@placement=$placement" run="$(witness)" | create
  wait_running overbooked-0 overbooked-1
  kubectl exec overbooked-0 -- rm /berth/disk0/owner
  eventually 20 matches 'overbooked-0 was running, and then stopped.*overbooked-1 was bound beyond[^{]*disk[^{]*[{].*fits waits although' \
    history_violations

  eventually 10 limit_violations
  use_profile unlimited
  eventually 10 expect_error 'max max' limit_violations
}

test_the_checker_sees_a_missed_preemption_and_a_needless_victim() {
  add_fake_node fake-1
  priority_class urgent 1000 | create
  record_history
  pod resident count=4 on=fake cpu=4 numa=1 | create
  eventually 20 prints 4 count_bound resident
  pod ignored on=fake cpu=8 numa=1 priority=urgent scheduler=nobody | create
  eventually 20 prints 'ignored waits although evicting lower priorities would let it run on fake-1' history_violations
  delete_pods ignored

  # The pod needs the room of only one of these two.
  local name
  for name in $(query '.items[] | select(.metadata.annotations["berth.dev/placement"] | test("\\[0]")).metadata.name' pods); do
    jq -n --arg name "$name" '{apiVersion: "policy/v1", kind: "Eviction", metadata: {$name}}' |
      kubectl create --raw "/api/v1/namespaces/e2e/pods/$name/eviction" -f - >/dev/null
  done
  pod modest on=fake cpu=4 numa=1 priority=urgent | create
  wait_bound modest
  eventually 20 matches '^resident-. was evicted in vain.resident-. was evicted in vain$' history_violations
}
