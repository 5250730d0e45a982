#include <gtest/gtest.h>

#include "support/yaml.h"

namespace berth::kube {
namespace {

// One line for all of a file's documents, or its error.
std::string Flat(Json value) {
  if (value.IsNull()) return "~";
  std::string text;
  value.ForEachMember([&](std::string_view key, Json member) {
    text.append(key).append("=" + Flat(member) + " ");
  });
  for (const Json item : value) text += Flat(item) + " ";
  return value.IsObject() || value.IsArray() ? "(" + text + ")" : value.String();
}

std::string Read(const std::string& text) {
  const auto documents = ParseDocuments(text);
  if (!documents.ok()) return Message(documents.status());
  std::string all;
  for (const JsonDocument& document : *documents) all += Flat(document.root());
  return all;
}

TEST(Documents, FilesAsPeopleSaveThemReadAlike) {
  using namespace std::string_literals;
  for (const std::string& text :
       {"a: 1.50\nb: [x]\n"s,
        "\xEF\xBB\xBF"
        "a: \"1.50\"\r\nb:\r\n- x\r\n"s,
        "# note\ra: 1.50\rb: [x]\r"s, "---\n# empty\n---\na: 1.50 # note\nb: ['x']\n...\n---\n"s,
        "\t{\"a\": 1.50,\n\t\"b\": [\"x\"]}\n"s, "{a: 1.50, b: [x]}"s,
        "\xFF\xFE{\0a\0:\0 \0"
        "1\0.\0"
        "5\0"
        "0\0,\0b\0:\0 \0[\0x\0]\0}\0"s}) {
    EXPECT_EQ(Read(text), "(a=1.50 b=(x ) )") << text;
  }
}

TEST(Documents, SeveralJsonObjectsMayFollowEachOther) {
  EXPECT_EQ(Read("{\"a\": \"}\\\"\"}\n\xEF\xBB\xBF{\"b\": null}"), "(a=}\" )(b=~ )");
}

TEST(Documents, AnchorsAndMergeKeysAreExpanded) {
  EXPECT_EQ(Read("a: &base {x: 1, y: 2}\nb: {y: 3, <<: *base}\nc: {<<: [*base]}"),
            "(a=(x=1 y=2 ) b=(y=3 x=1 ) c=(x=1 y=2 ) )");
}

TEST(Documents, ErrorsShowTheLine) {
  EXPECT_EQ(Read("a: 1\na: 2\n"), "line 2, column 1: the key \"a\" is repeated, in \"a: 2\"");
  EXPECT_EQ(Read(R"({"b": [{"a": 1, "a": 2}]})"), "the key \"a\" is repeated");
  for (const char* merge : {"a: {<<: base}", "a: {<<: [{x: 1}, base]}", "a: {<<: }"})
    EXPECT_NE(Read(merge).find("<< takes a map or a list of maps"), std::string::npos) << merge;
}

TEST(Documents, NestingAndAliasesAreBounded) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_EQ(Message(JsonDocument::Parse(deep).status()),
            "JSON is nested deeper than the limit of 100");
  EXPECT_NE(Read(deep.substr(99'000, 2000)).find("nested deeper"), std::string::npos);

  std::string bomb = "a0: &a0 [" + std::string(1000, 'x') + "]\n";
  for (int level = 1; level < 40; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    const std::string name = "a" + std::to_string(level);
    bomb.append(name)
        .append(": &")
        .append(name)
        .append(" [")
        .append(below)
        .append(", ")
        .append(below)
        .append("]\n");
  }
  EXPECT_NE(Read(bomb).find("past the limit of 64 MiB"), std::string::npos);
  EXPECT_NE(Read("&a [*a]").find("contains itself"), std::string::npos);
}

TEST(Json, WhatIsMissingOrOfAnotherTypeIsEmpty) {
  const auto document = JsonDocument::Parse(R"({"n": 9007199254740993, "list": [1], "ok": true})");
  const Json root = document->root();
  EXPECT_EQ(root["n"].Integer(), 9007199254740993);
  EXPECT_EQ(root["ok"].Bool(), true);
  EXPECT_TRUE(root["list"]["x"]["y"].IsNull());
  EXPECT_EQ(root["list"].Text(), "");
  EXPECT_EQ(root["n"].begin(), root["n"].end());
  EXPECT_FALSE(JsonDocument::Parse(std::string("{}\0x", 4)).ok());
}

TEST(Json, BecomesYamlThatKeepsStringsStrings) {
  EXPECT_EQ(JsonToYaml(R"({"id":0,"cpus":"0-3","physical":"64","class":"no","list":[]})"),
            "id: 0\ncpus: \"0-3\"\nphysical: \"64\"\nclass: \"no\"\nlist: []\n");
  EXPECT_EQ(JsonToYaml(R"(["0x1f","0b1","0o7","0xz"])"),
            "- \"0x1f\"\n- \"0b1\"\n- \"0o7\"\n- 0xz\n");
}

}  // namespace
}  // namespace berth::kube
