# A Kubernetes quantity as a number. null is 0.
def amount:
  if type == "string" then
    capture("^(?<digits>-?[0-9.]+([eE][+-]?[0-9]+)?)(?<suffix>.*)$")
    | (.digits | tonumber) * {
        "": 1, n: 1e-9, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12,
        Ki: 1024, Mi: 1048576, Gi: 1073741824, Ti: 1099511627776
      }[.suffix]
  else . // 0 end;
