# From the lines that the benchmarks print to bench.json. A figure that was not measured is null.
def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
def over($whole): if . == null or $whole == null then null else . / $whole end;
def part($name): map(select(.part == $name) | del(.part));

def bursts:
  part("throughput") | group_by([.nodes, .sampling, .scheduler])
  | map((.[0] | {nodes, sampling, scheduler}) + {
      pods_per_s: (map(.pods_per_s) | median),
      rounds: map(.pods_per_s),
      scheduler_cpu_ms: (map(.scheduler_cpu_ms) | median),
      extender_cpu_ms: (map(.extender_cpu_ms) | median)
    });

def ratio($nodes; $berth; $stock):
  def rate($scheduler; $sampling):
    map(select(.nodes == $nodes and .scheduler == $scheduler and .sampling == $sampling))[0].pods_per_s;
  rate("stock"; $stock) as $whole | rate("berth"; $berth) | over($whole);

def over_echo($figure): .echo[$figure] as $whole | .berth[$figure] | over($whole);

def at_most($name; $limit): {name: $name, value: .[$name], target: "at most \($limit)", met: (.[$name] <= $limit)};
def at_least($name; $limit): {name: $name, value: .[$name], target: "at least \($limit)", met: (.[$name] >= $limit)};
def under($name; $limit): {name: $name, value: .[$name], target: "under \($limit)", met: (.[$name] < $limit)};

bursts as $bursts | part("verbs") as $verbs | part("plugin")[0] as $plugin | part("placement")[0] as $placement
| $verbs[0] as $small | $verbs[-1] as $large
| {
    throughput_ratio: ($bursts | ratio(5000; "all"; "all")),
    throughput_ratio_sampled: ($bursts | ratio(5000; "sampled"; "sampled")),
    throughput_ratio_defaults: ($bursts | ratio(5000; "all"; "sampled")),
    throughput_ratio_1000: ($bursts | ratio(1000; "all"; "all")),
    throughput_ratio_1000_sampled: ($bursts | ratio(1000; "sampled"; "sampled")),
    throughput_ratio_1000_defaults: ($bursts | ratio(1000; "all"; "sampled")),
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
    recheck_refused_percent: (part("fill") | map(100 * .refused / (.bound + .refused)) | max),
    filled_percent: (part("fill") | map(.filled_percent) | min),
    plugin_rss_mib: $plugin.rss_mib,
    plugin_cpu_percent: $plugin.cpu_percent,
    plugin_admission_p99_ms: $plugin.admission_p99_ms,
    steady_writes: $plugin.writes,
    pack_stranded_over_first_fit: $placement.pack_stranded_over_first_fit,
    four_of_64_ms: $placement.four_of_64_ms,
    victims_ms: $placement.victims_ms,
    plan_s: ([$placement.plan_spread_seconds, $placement.plan_pack_seconds] | max)
  }
+ {details: {$bursts, $verbs, fill: part("fill"), only_fit: part("needle"), $plugin, $placement}}
| .targets = ([
    at_least("throughput_ratio"; 1), at_least("throughput_ratio_sampled"; 0.9),
    at_most("verbs_over_echo"; 2), at_most("verbs_over_echo_p99"; 3),
    at_most("extender_peak_mib"; 150), at_most("extender_ready_s"; 15),
    at_most("verbs_growth", "ready_growth", "memory_growth"; 10),
    at_most("only_fit_s"; 5), at_least("filled_percent"; 90), under("recheck_refused_percent"; 2),
    at_most("plugin_rss_mib"; 25), at_most("plugin_cpu_percent"; 0.3), at_most("plugin_admission_p99_ms"; 20),
    # The time watched can hold two heartbeats.
    at_most("steady_writes"; 2),
    at_most("pack_stranded_over_first_fit"; 0.5), under("plan_s"; 5), under("four_of_64_ms"; 1),
    under("victims_ms"; 50)
  ] | map(select(.value != null)))
| walk(if type == "number" then . * 1000 | round / 1000 else . end)
