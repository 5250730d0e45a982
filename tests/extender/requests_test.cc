#include "extender/verbs/replies.h"
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Requests, KeysMatchInAnyCaseAndEscapesAreUndone) {
  const std::string body =
      R"({"nodenames":["a","\u0062"],"x":[[[[1]]]],"POD":{"metadata":{"uid":"u"}}})";
  const NodesRequest request = DecodeNodesRequest(body).value();
  EXPECT_THAT(request.names, ElementsAre("a", "b"));
  EXPECT_EQ(request.pod.uid, "u");
}

TEST(Requests, WholeNodesAreEchoedByteForByte) {
  const std::string b = R"({ "metadata": {"name":"b"}, "port": 10250, "x": [{"y":"}"}] })";
  const std::string body =
      R"({"Pod":{},"NodeNames":null,"Nodes":{"items":[{"metadata":{"name":"a"}},)" + b + "]}}";
  const NodesRequest request = DecodeNodesRequest(body).value();
  EXPECT_THAT(request.names, ElementsAre("a", "b"));
  EXPECT_THAT(EncodeFiltered(request, {.passed = {1}}),
              testing::StartsWith(R"({"Nodes":{"items":[)" + b + "]}"));
}

TEST(Requests, VictimsComeAsPodsOrAsUids) {
  for (const std::string form :
       {R"("NodeNameToVictims":{"n":{"Pods":[{"metadata":{"uid":"v"}}],"NumPDBViolations":2}})",
        R"("NodeNameToMetaVictims":{"n":{"Pods":[{"UID":"v"}],"NumPDBViolations":2}})"}) {
    EXPECT_EQ(
        EncodeVictims(DecodePreemptRequest(R"({"Pod":{},)" + form + "}").value().proposals.at(0)),
        R"({"NodeNameToMetaVictims":{"n":{"Pods":[{"UID":"v"}],"NumPDBViolations":2}}})");
  }
}

TEST_F(ExtenderTest, ABadRequestGetsItsCause) {
  const std::string cases[][3] = {
      {"/filter", "", "not JSON at byte 0"},
      {"/filter", R"({"Pod":{})", "not JSON"},
      {"/filter", std::string("{}\0{", 4), "a NUL character"},
      {"/filter", "[1]", "the request must be an object"},
      {"/filter", std::string(1'000'000, '['), "nested deeper than the limit of 100"},
      {"/filter", R"({"NodeNames":[]})", "no Pod"},
      {"/filter", R"({"Pod":7})", "Pod must be an object"},
      {"/filter", R"({"Pod":{}})", "no NodeNames or Nodes"},
      {"/filter", R"({"Pod":{},"NodeNames":{"a":"b"}})", "NodeNames must be an array"},
      {"/filter", R"({"Pod":{},"NodeNames":[1]})", "each of NodeNames must be a string"},
      {"/filter", R"({"Pod":{},"Nodes":{"items":[{}]}})", "a node's name must have 1 to 253"},
      {"/filter", R"({"Pod":{},"NodeNames":["a"],"Nodes":{"items":[{"metadata":{"name":"b"}}]}})",
       "both"},
      {"/filter", R"({"Pod":{"a":")" + std::string(kMaxObjectBytes, 'x') + "\"}}", "Pod is longer"},
      {"/prioritize", ArgsOf({}, Names(kMaxCandidates + 1, "n")), "more than 100000 nodes"},
      {"/bind", R"({"PodName":"p","PodNamespace":"ns","Node":"n"})", "PodUID must have"},
      {"/bind", R"({"PodName":[]})", "PodName must be a string"},
      {"/preempt", R"({"Pod":{},"NodeNameToMetaVictims":{"n":3}})", "victims must be an object"},
      {"/preempt", R"({"Pod":{},"NodeNameToMetaVictims":{"n":{"Pods":[3]}}})", "a victim's UID"},
  };
  Start();
  for (const auto& [path, body, cause] : cases) {
    const HttpReply reply = Post(path, body);
    EXPECT_EQ(reply.code, 400) << cause;
    EXPECT_THAT(reply.body, HasSubstr(cause));
  }
  EXPECT_EQ(Post("/metrics", "").code, 404);
  EXPECT_EQ(extender_->Handle({.method = "GET", .path = "/bind"}).code, 405);
}

TEST(VerbServer, LeavesLoopbackOnlyWithMutualTls) {
  EXPECT_TRUE(VerbServerOptions("127.0.0.1:1", {}).ok());
  EXPECT_TRUE(VerbServerOptions("0.0.0.0:1", {"crt", "key", "ca"}).ok());
  EXPECT_THAT(Message(VerbServerOptions("0.0.0.0:1", {}).status()), HasSubstr("not a loopback"));
  EXPECT_THAT(Message(VerbServerOptions("[::]:1", {"crt", "key"}).status()), HasSubstr("all of"));
}

}  // namespace
}  // namespace berth::extender
