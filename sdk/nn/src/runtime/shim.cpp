// The switches of libtorch that tch does not bind. Bindings only: the logic is in mod.rs.

#include <ATen/Context.h>
#include <caffe2/core/common.h>

// Declared here because their own headers include every operator, which is slow to compile.
namespace at {
std::string get_cpu_capability();
namespace autocast {
bool is_autocast_enabled(DeviceType device);
void set_autocast_enabled(DeviceType device, bool enabled);
ScalarType get_autocast_dtype(DeviceType device);
void set_autocast_dtype(DeviceType device, ScalarType type);
bool is_autocast_cache_enabled();
void set_autocast_cache_enabled(bool enabled);
}  // namespace autocast
}  // namespace at

extern "C" {

struct HostAutocast {
  bool enabled;
  bool bfloat16;
  bool caches_weights;
};

void host_nn_set_strict_numerics() noexcept {
  auto& context = at::globalContext();
  context.setDeterministicAlgorithms(true, /*warn_only=*/false);
  context.setDeterministicFillUninitializedMemory(false);
  context.setDeterministicCuDNN(true);
  context.setBenchmarkCuDNN(false);
  context.setAllowTF32CuDNN(false);
  context.setAllowTF32CuBLAS(false);
}

const char* host_nn_cpu_capability() noexcept {
  static const std::string capability = at::get_cpu_capability();
  return capability.c_str();
}

const char* host_nn_build_option(const char* name) noexcept {
  const auto& options = caffe2::GetBuildOptions();
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second.c_str();
}

bool host_nn_is_autocasting(bool cuda) noexcept {
  return at::autocast::is_autocast_enabled(cuda ? at::kCUDA : at::kCPU);
}

HostAutocast host_nn_swap_autocast(bool cuda, HostAutocast next) noexcept {
  using namespace at::autocast;
  const auto device = cuda ? at::kCUDA : at::kCPU;
  const HostAutocast previous{is_autocast_enabled(device),
                              get_autocast_dtype(device) == at::kBFloat16,
                              is_autocast_cache_enabled()};
  set_autocast_enabled(device, next.enabled);
  set_autocast_dtype(device, next.bfloat16 ? at::kBFloat16 : at::kHalf);
  set_autocast_cache_enabled(next.caches_weights);
  return previous;
}

}  // extern "C"
