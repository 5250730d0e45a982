#include "core/units/quantity.h"

#include <gtest/gtest.h>

#include "core/units/id_set.h"

namespace berth {
namespace {

template <typename T>
testing::AssertionResult FailsWith(const absl::StatusOr<T>& result, std::string_view part) {
  if (Message(result.status()).find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.status().ToString();
}

TEST(Quantity, ReadsWhatKubernetesReads) {
  const struct {
    const char* text;
    Amount whole;
    Amount milli;
  } rows[] = {
      {"-0", 0, 0},           {"+1", 1, 1000},          {"007", 7, 7000},
      {"1.", 1, 1000},        {".5", 1, 500},           {"1.G", 1'000'000'000, 1'000'000'000'000},
      {"Ki", 0, 0},           {"0.1m", 1, 1},           {"1500m", 2, 1500},
      {"0.9999", 1, 1000},    {"0.1Ki", 103, 102400},   {"0.05Gi", 53687092, 53687091200},
      {"1E3", 1000, 1000000}, {"1.2e3", 1200, 1200000}, {"1e-10", 1, 1},
      {"3.001n", 1, 1},       {" 2 ", 2, 2000},         {"0e999999999999", 0, 0}};
  for (const auto& row : rows) {
    EXPECT_EQ(ParseQuantity(row.text, kMemory, Rounding::kUp).value_or(-1), row.whole) << row.text;
    EXPECT_EQ(ParseQuantity(row.text, kCpu, Rounding::kUp).value_or(-1), row.milli) << row.text;
  }
}

TEST(Quantity, RefusesWhatKubernetesRefuses) {
  for (const char* text : {"", "1 Gi", "1K", "1ki", "1KiB", "1Mb", "1e", "1e1.5", "1e3Ki", "1.1.M",
                           "0x10", "1_000", "NaN", "--1", "-1.5"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ParseQuantity(text, kMemory, Rounding::kUp).status()))
        << text;
  }
}

TEST(Quantity, NeverWrapsAround) {
  EXPECT_EQ(*ParseQuantity("9223372036854775807", kMemory, Rounding::kUp), kUnlimited);
  EXPECT_EQ(*ParseQuantity("7Ei", kMemory, Rounding::kUp), Amount{7} << 60);
  for (const char* text : {"9223372036854775808", "9223372036854775807.1", "8Ei", "12E", "1000E",
                           "1e19", "1e4294967297", "1e99999999999999999999"}) {
    EXPECT_TRUE(absl::IsOutOfRange(ParseQuantity(text, kMemory, Rounding::kUp).status())) << text;
  }
  EXPECT_TRUE(absl::IsOutOfRange(ParseQuantity("1E", kCpu, Rounding::kUp).status()));
}

TEST(Quantity, PrintsTheShortestExactForm) {
  EXPECT_EQ(FormatQuantity(3500, kCpu), "3500m");
  EXPECT_EQ(FormatQuantity(64000, kCpu), "64");
  EXPECT_EQ(FormatQuantity(Amount{24} << 30, kMemory), "24Gi");
  EXPECT_EQ(FormatQuantity(200'000'000, kDiskBandwidth), "200M");
  EXPECT_EQ(FormatQuantity(1024, kDisk), "1024");
  EXPECT_EQ(FormatQuantity(0, kMemory), "0");
}

TEST(Amount, ConvertsTheUnitsThatPeopleType) {
  const struct {
    const char* text;
    Unit unit;
    Amount amount;
  } rows[] = {{"25 Gbit/s", Unit::kBitsPerSecond, 25'000'000'000},
              {"3.125GB/s", Unit::kBitsPerSecond, 25'000'000'000},
              {"25 Gbit/s", Unit::kBytesPerSecond, 3'125'000'000},
              {"10Gbps", Unit::kBitsPerSecond, 10'000'000'000},
              {"2e+09", Unit::kBytesPerSecond, 2'000'000'000},
              {"1 MiB/s", Unit::kBitsPerSecond, 8 << 20},
              {"512MiB", Unit::kBytes, 512 << 20},
              {"1.5Gi", Unit::kBytes, 3 << 29},
              {"500m", Unit::kCores, 500},
              {"2 cores", Unit::kCores, 2000},
              {"50k IOPS", Unit::kCount, 50'000}};
  for (const auto& row : rows) {
    EXPECT_EQ(ParseAmount(row.text, row.unit, Rounding::kDown).value_or(-1), row.amount)
        << row.text;
  }
}

TEST(Amount, RoundsRequestsUpAndCapacitiesDown) {
  EXPECT_EQ(*ParseAmount("9 bit/s", Unit::kBytesPerSecond, Rounding::kUp), 2);
  EXPECT_EQ(*ParseAmount("9 bit/s", Unit::kBytesPerSecond, Rounding::kDown), 1);
}

TEST(Amount, SaysHowToMendWhatItCannotRead) {
  const struct {
    const char* text;
    Unit unit;
    const char* advice;
  } rows[] = {{"2 GB", Unit::kBytesPerSecond, "wrong dimension; write a rate"},
              {"2 GB/s", Unit::kBytes, "wrong dimension; write a size"},
              {"4GiB", Unit::kCores, "wrong dimension"},
              {"10 Gb/s", Unit::kBitsPerSecond, "write B for bytes or bit for bits"},
              {"200M/s", Unit::kBytesPerSecond, "write B for bytes or bit for bits"},
              {"64KB", Unit::kBytes, "k for 1000 or Ki for 1024"},
              {"500m", Unit::kBytes, "write M for a million"},
              {"1,5 GB", Unit::kBytes, "without separators"},
              {"2 gB", Unit::kBytes, "unknown unit"},
              {"2 EB/s", Unit::kBitsPerSecond, "too large"},
              {"-1", Unit::kCount, "negative"},
              {"lots", Unit::kCount, "does not start with a number"}};
  for (const auto& row : rows) {
    EXPECT_TRUE(FailsWith(ParseAmount(row.text, row.unit, Rounding::kDown), row.advice))
        << row.text;
  }
}

TEST(Amount, PrintsForPeople) {
  EXPECT_EQ(FormatAmount(3500, Unit::kCores), "3.5");
  EXPECT_EQ(FormatAmount(Amount{3} << 29, Unit::kBytes), "1.5 GiB");
  EXPECT_EQ(FormatAmount(200'000'000, Unit::kBytesPerSecond), "200 MB/s");
  EXPECT_EQ(FormatAmount(100'000, Unit::kCount), "100k");
}

TEST(Factor, IsExact) {
  EXPECT_EQ(ParseFactor("1.1")->Times(1000), 1100);
  EXPECT_EQ(*ParseFactor("150%"), *ParseFactor("1.5"));
  EXPECT_EQ(FormatFactor(*ParseFactor("10")), "10");
  EXPECT_EQ(ParseFactor("2")->Times(kUnlimited), kUnlimited);
  EXPECT_TRUE(FailsWith(ParseFactor("2x"), "not a factor"));
}

TEST(Duration, NeedsAUnit) {
  EXPECT_EQ(ParseDuration("1.5m")->count(), 90'000);
  EXPECT_TRUE(FailsWith(ParseDuration("30"), "such as 500ms"));
}

TEST(IdList, ReadsAndWritesTheKernelsFormat) {
  EXPECT_EQ(FormatIdList(*ParseIdList("32-33,0-2,5,3\n")), "0-3,5,32-33");
  EXPECT_TRUE(ParseIdList("\n")->empty());
  for (const char* text : {"3-1", "-1", "0-70000", "a", "0-65535,0-65535"}) {
    EXPECT_FALSE(ParseIdList(text).ok()) << text;
  }
}

}  // namespace
}  // namespace berth
