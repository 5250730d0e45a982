// berth-test-devices: a device plugin that stands in for a GPU's. It states no preference, so the
// kubelet gives a container any free device. The container gets their ids in TEST_DEVICES.
//
//   berth-test-devices RESOURCE NUMA_NODE...
//
// There is one device for each NUMA_NODE, and "none" gives one with no topology. Its id is that
// argument and a number, such as "1-0".
#include <grpcpp/grpcpp.h>

#include <iostream>
#include <thread>

#include "proto/device_plugin.grpc.pb.h"

namespace {

class TestDevices : public v1beta1::DevicePlugin::Service {
 public:
  explicit TestDevices(const std::vector<std::string>& numa_nodes) {
    for (const std::string& numa : numa_nodes) {
      const std::string id = numa + "-" + std::to_string(list_.devices_size());
      v1beta1::DeviceList::Device& device = *list_.add_devices();
      device.set_id(id);
      device.set_health("Healthy");
      if (numa != "none") device.mutable_topology()->add_nodes()->set_id(std::atoi(numa.c_str()));
    }
  }

  grpc::Status GetDevicePluginOptions(grpc::ServerContext*, const v1beta1::Empty*,
                                      v1beta1::Options*) override {
    return grpc::Status::OK;
  }

  grpc::Status ListAndWatch(grpc::ServerContext* context, const v1beta1::Empty*,
                            grpc::ServerWriter<v1beta1::DeviceList>* stream) override {
    stream->Write(list_);
    while (!context->IsCancelled()) std::this_thread::sleep_for(std::chrono::seconds(1));
    return grpc::Status::OK;
  }

  grpc::Status Allocate(grpc::ServerContext*, const v1beta1::IdLists* request,
                        v1beta1::Grants* grants) override {
    for (const v1beta1::IdList& container : request->containers()) {
      std::string& ids = (*grants->add_containers()->mutable_variables())["TEST_DEVICES"];
      for (const std::string& id : container.ids()) ids += (ids.empty() ? "" : ",") + id;
    }
    return grpc::Status::OK;
  }

 private:
  v1beta1::DeviceList list_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: berth-test-devices RESOURCE NUMA_NODE...\n";
    return 2;
  }
  const std::string folder = "unix:/var/lib/kubelet/device-plugins/";
  v1beta1::RegisterRequest request;
  request.set_version("v1beta1");
  request.set_resource_name(argv[1]);
  request.set_socket_name(request.resource_name().substr(request.resource_name().find('/') + 1) +
                          ".sock");
  TestDevices devices({argv + 2, argv + argc});
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort(folder + request.socket_name(), grpc::InsecureServerCredentials())
          .RegisterService(&devices)
          .BuildAndStart();
  grpc::ClientContext context;
  v1beta1::Empty reply;
  const grpc::Status status =
      v1beta1::Registration::NewStub(
          grpc::CreateChannel(folder + "kubelet.sock", grpc::InsecureChannelCredentials()))
          ->Register(&context, request, &reply);
  if (!status.ok()) {
    std::cerr << "berth-test-devices: " << status.error_message() << "\n";
    return 1;
  }
  server->Wait();
}
