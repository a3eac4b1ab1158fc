// What tch does not bind of libtorch. Bindings only: the logic is in the Rust files beside this.

#include <ATen/Context.h>
#include <ATen/core/ivalue.h>
#include <ATen/ops/_foreach_lerp_ops.h>
#include <ATen/ops/_foreach_norm_ops.h>
#include <ATen/record_function.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/Event.h>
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

// ATen/cuda/CUDAGraph.h needs CUDA's own headers. These declarations of it are weak, so a plugin
// loads without libtorch_cuda, and finds them if the worker has opened that first.
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal = 0 };
namespace at::cuda {
[[gnu::weak]] c10::MempoolId_t graph_pool_handle();
struct CUDAGraph {
  [[gnu::weak]] explicit CUDAGraph(bool keep_graph);
  [[gnu::weak]] ~CUDAGraph();
  [[gnu::weak]] void capture_begin(c10::MempoolId_t pool, cudaStreamCaptureMode mode);
  [[gnu::weak]] void capture_end();
  [[gnu::weak]] void replay();
  // Its fields take 104 bytes in libtorch 2.11.
  alignas(16) char fields[1024];
};
}  // namespace at::cuda

namespace {

// Whether there was an exception. Its text is then the thread's `last_error`.
using Error = bool;
thread_local std::string last_error;

template <typename Work>
Error guarded(Work work) noexcept {
  try {
    work();
    return false;
  } catch (const std::exception& error) {
    last_error = error.what();
    return true;
  }
}

// As tch numbers them: the CPU is -1.
c10::Device device_of(int number) {
  return number < 0 ? c10::Device(at::kCPU) : c10::Device(at::kCUDA, number);
}

c10::impl::VirtualGuardImpl driver_of(int device) {
  return {device_of(device).type()};
}

std::vector<at::Tensor> list(const at::Tensor* const* tensors, size_t count) {
  std::vector<at::Tensor> list;
  for (size_t at = 0; at < count; ++at) list.push_back(*tensors[at]);
  return list;
}

void (*observer)(const char* operation, bool on_card);

}  // namespace

extern "C" {

struct HostAutocast {
  bool enabled;
  bool bfloat16;
  bool caches_weights;
};

const char* host_runtime_last_error() noexcept {
  return last_error.c_str();
}

void host_runtime_set_strict_numerics() noexcept {
  auto& context = at::globalContext();
  context.setDeterministicAlgorithms(true, /*warn_only=*/false);
  context.setDeterministicFillUninitializedMemory(false);
  context.setDeterministicCuDNN(true);
  context.setBenchmarkCuDNN(false);
  context.setAllowTF32CuDNN(false);
  context.setAllowTF32CuBLAS(false);
}

const char* host_runtime_cpu_capability() noexcept {
  static const std::string capability = at::get_cpu_capability();
  return capability.c_str();
}

const char* host_runtime_build_option(const char* name) noexcept {
  const auto& options = caffe2::GetBuildOptions();
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second.c_str();
}

bool host_runtime_is_autocasting(bool cuda) noexcept {
  return at::autocast::is_autocast_enabled(cuda ? at::kCUDA : at::kCPU);
}

HostAutocast host_runtime_swap_autocast(bool cuda, HostAutocast next) noexcept {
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

Error host_runtime_norms(const at::Tensor* const* tensors, size_t count,
                         at::Tensor** norms) noexcept {
  return guarded([&] {
    for (auto& norm : at::_ops::_foreach_norm_Scalar::call(list(tensors, count), 2, {})) {
      *norms++ = new at::Tensor(std::move(norm));
    }
  });
}

Error host_runtime_lerp(const at::Tensor* const* tensors, const at::Tensor* const* ends,
                        size_t count, double weight) noexcept {
  return guarded([&] {
    at::_ops::_foreach_lerp__Scalar::call(list(tensors, count), list(ends, count), weight);
  });
}

Error host_runtime_drop_gradient(const at::Tensor* tensor) noexcept {
  return guarded([&] { tensor->mutable_grad().reset(); });
}

Error host_runtime_observe(decltype(observer) callback, uint64_t* handle) noexcept {
  const auto start = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    const auto inputs = call.inputs();
    if (!inputs.empty() && inputs[0].isTensor()) {
      observer(call.name(), inputs[0].toTensor().is_cuda());
    }
    return nullptr;
  };
  return guarded([&] {
    observer = callback;
    *handle = at::addThreadLocalCallback(at::RecordFunctionCallback(start).needsInputs(true));
  });
}

Error host_runtime_stop_observing(uint64_t handle) noexcept {
  return guarded([&] { at::removeCallback(handle); });
}

Error host_runtime_select(int device) noexcept {
  return guarded([&] { driver_of(device).setDevice(device_of(device)); });
}

Error host_runtime_empty_cache(int device) noexcept {
  return guarded([&] { c10::getDeviceAllocator(device_of(device).type())->emptyCache(); });
}

Error host_runtime_new_stream(int device, int64_t* stream) noexcept {
  return guarded([&] { *stream = driver_of(device).getNewStream(device_of(device)).id(); });
}

Error host_runtime_swap_stream(int device, int64_t* stream) noexcept {
  return guarded([&] {
    const c10::Stream next(c10::Stream::UNSAFE, device_of(device), *stream);
    *stream = driver_of(device).exchangeStream(next).id();
  });
}

Error host_runtime_record_event(int device, c10::Event** event) noexcept {
  return guarded([&] {
    auto made = std::make_unique<c10::Event>(device_of(device).type());
    made->record(driver_of(device).getStream(device_of(device)));
    *event = made.release();
  });
}

Error host_runtime_block_on_event(const c10::Event* event) noexcept {
  return guarded([&] { event->block(driver_of(event->device_index()).getStream(event->device())); });
}

Error host_runtime_wait_for_event(const c10::Event* event) noexcept {
  return guarded([&] { event->synchronize(); });
}

void host_runtime_drop_event(c10::Event* event) noexcept {
  delete event;
}

Error host_runtime_new_pool(uint64_t* pool) noexcept {
  return guarded([&] {
    TORCH_CHECK(&at::cuda::graph_pool_handle, "libtorch's CUDA library is not loaded");
    std::tie(pool[0], pool[1]) = at::cuda::graph_pool_handle();
  });
}

Error host_runtime_begin_capture(const uint64_t* pool, at::cuda::CUDAGraph** graph) noexcept {
  return guarded([&] {
    *graph = new at::cuda::CUDAGraph(/*keep_graph=*/false);
    (*graph)->capture_begin({pool[0], pool[1]}, cudaStreamCaptureModeGlobal);
  });
}

Error host_runtime_end_capture(at::cuda::CUDAGraph* graph) noexcept {
  return guarded([&] { graph->capture_end(); });
}

Error host_runtime_replay(at::cuda::CUDAGraph* graph) noexcept {
  return guarded([&] { graph->replay(); });
}

void host_runtime_drop_graph(at::cuda::CUDAGraph* graph) noexcept {
  delete graph;
}

}  // extern "C"
