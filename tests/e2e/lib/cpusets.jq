# The rule of exclusive cores. Its input is the watch events of pods, and what sample-cpusets printed.
def cpus: [split(",")[] | split("-") | map(tonumber) | range(.[0]; .[-1] + 1)];
def common($other): . - (. - $other);

# A sample as a list of {uid, program, cpus}.
def processes: .processes | unique
  | map({uid: (.[0] | rtrimstr(".slice") | gsub("_"; "-")), program: .[1], cpus: (.[2] | cpus)});

# The CPUs of the pod's own shell, or null if that has not started or has ended.
def cpus_of($uid): map(select(.uid == $uid and .program == "sh"))[0].cpus;

# A sample is not of one instant, so the pod counts as having its CPUs only if the samples before
# and after it say so too.
def violations:
  (map(.object.metadata | select(.uid)) | INDEX(.uid)) as $pods
  | map(.core // empty | cpus) as $cores
  | map(select(.processes) | processes) as $samples
  | [$pods[] | select(.annotations["berth.dev/cpu-policy"] == "exclusive") as $owner
     | [range(1; ($samples | length) - 1) as $at
        | [$samples[$at - 1 : $at + 2][] | cpus_of($owner.uid)] | select(.[0] and (unique | length) == 1)
        | {own: .[0], sample: $samples[$at]}]
     | if length == 0 then "\($owner.name) was never sampled" else .[] as {$own, $sample}
         | ([$cores[] | select(common($own) != [])[]] | sort) as $threads
         | (select($threads != $own) | "\($owner.name) had only part of a core: \($own)"),
           ($sample[] | select(.uid != $owner.uid and (.cpus | common($threads)) != [])
            | "\(.program) of \($pods[.uid].name // .uid) could run on \(.cpus | common($threads)) of \($owner.name)")
       end]
  | unique[];
