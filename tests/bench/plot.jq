# Draws bench.json as pairs of bars, in SVG. $plot is "throughput" or "verbs".
def throughput: {
  title: "Pods bound per second, with default settings (longer is better)", names: ["Berth", "stock"],
  rows: (.details.bursts | map(select(.sampling == "default")) | group_by([-.nodes, .kind]) | map({
    name: "\(.[0].nodes), \(.[0].kind | gsub("_"; " "))",
    values: map(.pods_per_s | round)
  }))
};

def verbs: {
  title: "Filter + prioritize, median ms (shorter is better)", names: ["Berth", "echo"],
  rows: (.details.verbs | map({
    name: "\(.nodes) nodes", values: [.shortlist | .berth, .echo | .median_ms * 100 | round / 100]
  }))
};

def text($x; $y; $words): "<text x='\($x)' y='\($y)'>\($words)</text>";
def bar($y; $width; $series):
  "<rect x='150' y='\($y)' width='\($width)' height='14' fill='\(["#1f6feb", "#9aa4b0"][$series])'/>";

if $plot == "throughput" then throughput else verbs end
| ([.rows[].values[]] | max) as $longest | .names as $names
| "<svg xmlns='http://www.w3.org/2000/svg' width='560' height='\(36 + 40 * (.rows | length))' font-family='sans-serif' font-size='12'>",
  "<rect width='100%' height='100%' fill='white'/>",
  text(8; 18; .title),
  (.rows | to_entries[] | (32 + 40 * .key) as $y | .value
   | text(8; $y + 19; .name),
     (.values | to_entries[] | (320 * .value / $longest | round) as $width
      | bar($y + 16 * .key; $width; .key), text(156 + $width; $y + 16 * .key + 11; "\(.value) \($names[.key])"))),
  "</svg>"
