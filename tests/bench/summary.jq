# From the lines that the benchmarks print to bench.json. A figure that was not measured is null.
def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
def over($whole): if . == null or $whole == null then null else . / $whole end;
def part($name): map(select(.part == $name) | del(.part));

def bursts:
  part("throughput") | group_by([.nodes, .sampling, .kind, .scheduler])
  | map(. as $rounds | (.[0] | {nodes, sampling, kind, scheduler}) + {rounds: map(.pods_per_s)}
      + (.[0] | del(.nodes, .sampling, .kind, .scheduler) | with_entries(.key as $key | .value = ($rounds | map(.[$key]) | median))));

def rounds($nodes; $scheduler; $sampling; $kind):
  map(select(.nodes == $nodes and .scheduler == $scheduler and .sampling == $sampling and .kind == $kind))[0].rounds // [];
# The stock scheduler's default is to sample.
def ratio($nodes; $sampling; $kind):
  (rounds($nodes; "stock"; $sampling | sub("sampled"; "default"); $kind) | median) as $whole
  | rounds($nodes; "berth"; $sampling; $kind) | median | over($whole);

def waits($case): part("wait") | map(select(.case == $case).seconds) | sort;
def p99: if length == 0 then null else .[length * 0.99 | ceil - 1] end;

# How many points of CPU less the worse strategy places with sampling than with every node tried.
def sampling_cost:
  part("fill") | map(select(.nodes > 100)) | group_by(.strategy)
  | map(sort_by(.setup) | .[0].filled_percent - .[1].filled_percent) | max;

# The median over the rounds of a service's p99 in one case, over the same alone.
def p99_over_alone($part; $case):
  def p99_of($name): part($part) | map(select(.case == $name).p99_ms) | median;
  p99_of("alone") as $alone | p99_of($case) | over($alone);
def beside_batch($query; $case): map(select(.query == $query)) | p99_over_alone("spare"; $case);

def over_echo($figure): .echo[$figure] as $whole | .berth[$figure] | over($whole);

def at_most($name; $limit): {name: $name, value: .[$name], target: "at most \($limit)", met: (.[$name] <= $limit)};
def at_least($name; $limit): {name: $name, value: .[$name], target: "at least \($limit)", met: (.[$name] >= $limit)};
def under($name; $limit): {name: $name, value: .[$name], target: "under \($limit)", met: (.[$name] < $limit)};

bursts as $bursts | part("verbs") as $verbs | part("plugin")[0] as $plugin | part("placement")[0] as $placement
| $verbs[0] as $small | $verbs[-1] as $large
| {
    defaults_ratio: ($bursts | [ratio(5000; "default"; "bare", "job")] | min),
    defaults_ratio_deployment: ($bursts | ratio(5000; "default"; "deployment")),
    defaults_ratio_preferred_affinity: ($bursts | [ratio(5000; "default"; "node_affinity", "anti_affinity")] | min),
    throughput_ratio: ($bursts | ratio(5000; "all"; "bare")),
    throughput_ratio_sampled: ($bursts | ratio(5000; "sampled"; "bare")),
    throughput_ratio_defaults: ($bursts | ratio(5000; "default"; "bare")),
    throughput_ratio_1000: ($bursts | ratio(1000; "all"; "bare")),
    throughput_ratio_1000_sampled: ($bursts | ratio(1000; "sampled"; "bare")),
    throughput_ratio_1000_defaults: ($bursts | ratio(1000; "default"; "bare")),
    verbs_over_echo_worst_kind: ([$large.kinds[]? | over_echo("median_ms")] | max),
    verbs_over_echo: ($large.shortlist | over_echo("median_ms")),
    verbs_over_echo_p99: ($large.shortlist | over_echo("p99_ms")),
    verbs_over_echo_no_shortlist: ($large.no_shortlist | over_echo("median_ms")),
    verbs_over_echo_no_shortlist_p99: ($large.no_shortlist | over_echo("p99_ms")),
    extender_peak_mib: $large.peak_mib,
    extender_ready_s: $large.ready_s,
    # For ten times the nodes.
    verbs_growth: ($large.shortlist.berth.median_ms | over($small.shortlist.berth.median_ms)),
    ready_growth: ($large.ready_s | over($small.ready_s)),
    memory_growth: ($large.peak_mib | over($small.peak_mib)),
    only_fit_s: (part("needle") | map(.seconds) | max),
    behind_refused_p99_s: (waits("behind_quiet") | p99),
    behind_just_refused_p99_s: (waits("behind_new") | p99),
    once_it_fits_s: (waits("once_it_fits") | max),
    failed_bind_s: (waits("failed_bind") | max),
    sampling_cost_points: sampling_cost,
    recheck_refused_percent: (part("fill") | map(100 * .refused / (.bound + .refused)) | max),
    filled_percent: (part("fill") | map(select(.nodes == 100).filled_percent) | min),
    plugin_rss_mib: $plugin.rss_mib,
    plugin_cpu_percent: $plugin.cpu_percent,
    plugin_admission_p99_ms: $plugin.admission_p99_ms,
    webhook_added_p99_ms: (part("webhook")[0] | if . then .labelled.p99_ms - .plain.p99_ms else null end),
    steady_writes: $plugin.writes,
    shared_p99_over_alone: p99_over_alone("exclusive"; "shared"),
    exclusive_p99_over_alone: p99_over_alone("exclusive"; "exclusive"),
    exclusive_confined_p99_over_alone: p99_over_alone("exclusive"; "confined"),
    spare_p99_over_alone: beside_batch("point"; "spare"),
    spare_range_p99_over_alone: beside_batch("range"; "spare"),
    spare_write_p99_over_alone: beside_batch("write"; "spare"),
    best_effort_p99_over_alone: beside_batch("point"; "best_effort"),
    equal_weight_p99_over_alone: beside_batch("point"; "equal_weight"),
    idle_outside_p99_over_alone: beside_batch("point"; "outside"),
    spare_busy_percent: (part("spare") | map(select(.case == "spare").busy_percent) | median),
    pack_stranded_over_first_fit: $placement.pack_stranded_over_first_fit,
    pack_stranded_over_first_fit_skewed: $placement.skewed_100.pack_stranded_over_first_fit,
    spread_stranded_minus_first_fit: $placement.spread_stranded_minus_first_fit,
    spread_nodes_over_80_percent: $placement.spread_nodes_over_80_percent,
    four_of_64_ms: $placement.four_of_64_ms,
    victims_ms: $placement.victims_ms,
    plan_unfit_s: $placement.plan_unfit_seconds,
    plan_s: ([$placement.plan_spread_seconds, $placement.plan_pack_seconds] | max)
  }
+ {details: {$bursts, $verbs, fill: part("fill"), only_fit: part("needle"), $plugin, $placement, webhook: part("webhook")[0],
             exclusive: part("exclusive"), spare: part("spare"),
             waits: (part("wait") | group_by(.case) | map(.[0].case as $case | map(.seconds) | sort
               | {$case, least_s: min, median_s: median, p99_s: p99, most_s: max}))}}
| .targets = ([
    at_least("defaults_ratio"; 1.7),
    at_least("defaults_ratio_deployment", "defaults_ratio_preferred_affinity", "throughput_ratio_1000_defaults"; 1.2),
    at_least("throughput_ratio"; 1), at_least("throughput_ratio_sampled"; 0.9),
    at_most("verbs_over_echo", "verbs_over_echo_worst_kind"; 2), at_most("verbs_over_echo_p99"; 3),
    at_most("extender_peak_mib"; 150), at_most("extender_ready_s"; 15),
    at_most("verbs_growth", "ready_growth", "memory_growth"; 10),
    at_most("only_fit_s"; 2), under("behind_refused_p99_s", "behind_just_refused_p99_s"; 1),
    at_most("once_it_fits_s"; 10), at_most("failed_bind_s"; 5),
    at_most("sampling_cost_points"; 1), at_least("filled_percent"; 90), under("recheck_refused_percent"; 2),
    at_most("plugin_rss_mib"; 25), at_most("plugin_cpu_percent"; 0.3), at_most("plugin_admission_p99_ms"; 20),
    under("webhook_added_p99_ms"; 10), at_most("exclusive_p99_over_alone", "spare_p99_over_alone"; 1.1),
    at_most("spare_range_p99_over_alone", "spare_write_p99_over_alone"; 1.1),
    at_least("spare_busy_percent"; 90),
    # The time watched can hold two heartbeats.
    at_most("steady_writes"; 2),
    at_most("spread_stranded_minus_first_fit"; 0), at_most("spread_nodes_over_80_percent"; 10),
    at_most("pack_stranded_over_first_fit_skewed"; 0.85),
    at_most("pack_stranded_over_first_fit"; 0.5), under("plan_s", "plan_unfit_s"; 5), under("four_of_64_ms"; 1),
    under("victims_ms"; 50)
  ] | map(select(.value != null)))
| walk(if type == "number" then . * 1000 | round / 1000 else . end)
