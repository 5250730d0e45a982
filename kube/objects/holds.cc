#include "kube/objects/holds.h"

#include "core/units/quantity.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

constexpr std::size_t kMostHolds = 1024;
constexpr std::chrono::hours kLongestHold{48};

constexpr std::string_view SlotsKey(Scope kind) {
  return kind == Scope::kNuma ? "numaSlots" : "diskSlots";
}

std::vector<std::string> StringsOf(Json list) {
  std::vector<std::string> texts;
  for (const Json text : list) texts.push_back(text.String());
  return texts;
}

absl::Status DecodeHeldAmounts(Json object, Amounts& amounts) {
  return object.TryEachMember([&](std::string_view name, Json quantity) {
    const std::optional<Resource> resource = Resource::NamedByPod(name);
    if (!resource) return absl::OkStatus();
    const absl::StatusOr<Amount> amount = ParseQuantity(quantity.Text(), *resource, Rounding::kUp);
    if (amount.ok()) amounts.Set(*resource, *amount);
    return amount.status();
  });
}

void EncodeHeldAmounts(const Amounts& amounts, JsonWriter& out) {
  out.BeginObject();
  for (const auto& [resource, amount] : amounts)
    out.Field(resource.name(), FormatQuantity(amount, resource));
  out.EndObject();
}

// Only what is needed to charge the pod.
std::optional<Demand> DecodeHeldDemand(Json object) {
  Demand demand{.claims = StringsOf(object["chargedClaims"]),
                .claims_inferred = object["claimsInferred"].Bool() == true};
  demand.priority = static_cast<std::int32_t>(
      std::clamp<std::int64_t>(object["priority"].Integer().value_or(0), INT32_MIN, INT32_MAX));
  for (const Scope kind : kPoolKinds) {
    for (const Json count : object[SlotsKey(kind)]) {
      demand.slots[kind].push_back(
          static_cast<int>(std::clamp<Amount>(count.Integer().value_or(0), 0, kMaxSlots)));
    }
  }
  demand.exclusive = object["exclusive"].Bool() == true;
  absl::Status status = DecodeHeldAmounts(object["requests"], demand.requests);
  status.Update(DecodeHeldAmounts(object["guaranteed"], demand.static_needs.amounts));
  return status.ok() ? std::optional(std::move(demand)) : std::nullopt;
}

std::optional<Hold> DecodeHold(Json object, SameMoment now) {
  const std::optional<Hold::Reason> reason = ReasonNamed(object["reason"].Text());
  const std::optional<WallTime> since = ParseTime(object["since"].Text());
  const std::optional<WallTime> until = ParseTime(object["until"].Text());
  std::optional<Placement> placement = DecodePlacement(object["placement"]);
  std::optional<Demand> demand = DecodeHeldDemand(object);
  if (!reason || !since || !until || !placement || !demand || object["uid"].Text().empty()) {
    return std::nullopt;
  }
  return Hold{.reason = *reason,
              .ns = object["namespace"].String(),
              .name = object["name"].String(),
              .uid = object["uid"].String(),
              .demand = std::make_shared<const Demand>(*std::move(demand)),
              .placement = *std::move(placement),
              .since = now.steady + (std::min(*since, now.wall) - now.wall),
              .until = now.steady + (std::min(*until, now.wall + kLongestHold) - now.wall),
              .awaited = StringsOf(object["awaited"]),
              .owner = {object["ownerKind"].String(), object["ownerName"].String()},
              .claims = StringsOf(object["claims"])};
}

}  // namespace

std::string EncodeHolds(std::string_view writer, std::span<const Hold> holds, SameMoment now) {
  JsonWriter out;
  out.BeginObject().Field("writer", writer).Key("holds").BeginArray();
  for (const Hold& hold : holds) {
    const Demand& demand = *hold.demand;
    out.BeginObject().Field("reason", ReasonName(hold.reason));
    out.Field("namespace", hold.ns).Field("name", hold.name).Field("uid", hold.uid);
    out.Field("since", FormatTime(now.wall + (hold.since - now.steady)));
    out.Field(
        "until",
        FormatTime(std::chrono::ceil<std::chrono::seconds>(now.wall + (hold.until - now.steady))));
    EncodeHeldAmounts(demand.requests, out.Key("priority").Int(demand.priority).Key("requests"));
    if (const Amounts& amounts = demand.static_needs.amounts; !amounts.empty())
      EncodeHeldAmounts(amounts, out.Key("guaranteed"));
    if (demand.exclusive) out.Key("exclusive").Bool(true);
    for (const Scope kind : kPoolKinds) out.Key(SlotsKey(kind)).Ints(demand.slots[kind]);
    out.Key("chargedClaims").Strings(demand.claims);
    if (demand.claims_inferred) out.Key("claimsInferred").Bool(true);
    out.Key("placement").Raw(EncodePlacement(hold.placement));
    if (!hold.awaited.empty()) out.Key("awaited").Strings(hold.awaited);
    if (!hold.owner.kind.empty()) {
      out.Field("ownerKind", hold.owner.kind).Field("ownerName", hold.owner.name);
    }
    if (!hold.claims.empty()) out.Key("claims").Strings(hold.claims);
    out.EndObject();
  }
  return out.EndArray().EndObject().Take();
}

StoredHolds DecodeHolds(std::string text, SameMoment now) {
  if (text.empty()) return {};
  const absl::StatusOr<JsonDocument> document = JsonDocument::Parse(std::move(text));
  if (!document.ok()) return {};
  StoredHolds stored{.writer = document->root()["writer"].String()};
  for (const Json object : document->root()["holds"]) {
    if (stored.holds.size() == kMostHolds) break;
    if (std::optional<Hold> hold = DecodeHold(object, now))
      stored.holds.push_back(*std::move(hold));
  }
  return stored;
}

}  // namespace berth::kube
