#include <gmock/gmock.h>

#include "kube/chart/values.h"
#include "kube/config/config_file.h"

namespace berth::kube {
namespace {

std::string WithDisk(const std::string& members) {
  return "profiles: [{disks: [{" + members + "}]}]";
}

TEST(ChartValues, WhatOnlyTheChartRefusesStillStartsTheDaemons) {
  const std::pair<std::string, const char*> cases[] = {
      {WithDisk("path: /"), "disks[0].path: the plugin cannot mount a system folder"},
      {WithDisk("path: /var/lib/, folder: true"), "cannot mount a system folder"},
      {WithDisk("path: '/data*'"), "all of the host's /;"},
      {WithDisk("path: '/var/lib/d?/x'"), "all of the host's /var/lib;"},
      {WithDisk("path: /sys/block/sda"), "not its device"},
      {WithDisk("path: /mnt/a, scratch: 'true'"), "scratch: must be of the type boolean"},
      {"profiles: [{mode: null}]", "profiles[0].mode: \"\" is not one of"},
      {"profiles: [{resources: {hugepages-1Ti: {}}}]", "no size of huge pages"},
      {"plugin: {kubeletdir: /k}", "plugin.kubeletdir: unknown key"},
      {"plugin: {kubeletDir: k}", "plugin.kubeletDir: \"k\" does not match ^/"},
      {"plugin: {kubeletDir: null}", "plugin.kubeletDir: must be of the type string"},
      {"scheduler: {name: default-scheduler}", "scheduler.name: \"default-scheduler\" is not"},
      {"extender: {port: 9473}", "webhook.port: another server"},
      {"scheduler: {extraArgs: [--config=/a]}", "scheduler.extraArgs: --config would"},
      {"extender: {port: 80}", "extender.port: must be at least 1024"},
      {"extender: {weight: 1.5}", "extender.weight: must be of the type integer"},
      {"scheduling: {shortlist: 1k}", "scheduling.shortlist: \"1k\" does not match"},
      {"imagePullSecrets: [{}]", "imagePullSecrets[0].name: is missing"},
      {"logging: {level: loud}", "is not one of debug, info, warn, error"},
  };
  for (const auto& [values, error] : cases) {
    EXPECT_TRUE(ParseConfig(values).ok()) << values;
    EXPECT_THAT(Message(ParseChartValues(values).status()), testing::HasSubstr(error)) << values;
  }
}

TEST(ChartValues, WhatTheChartTakesIsTaken) {
  EXPECT_EQ(LoadChartValues("charts/berth/values.yaml").status(), absl::OkStatus());
  for (const std::string& values :
       {std::string(), WithDisk("path: '/mnt/disks/*', keepFree: 5%"), WithDisk("path: /data"),
        WithDisk("path: /devices/a"), WithDisk("path: /dev/md0, storageClasses: [lvm]"),
        std::string("webhook: {enabled: false, port: 8888}"),
        std::string("scheduling: {criticalPriority: 1e+06}"),
        std::string("{image: {tag: 1}, plugin: {nodeSelector: null, maxUnavailable: 10%}}")}) {
    EXPECT_EQ(ParseChartValues(values).status(), absl::OkStatus()) << values;
  }
}

}  // namespace
}  // namespace berth::kube
