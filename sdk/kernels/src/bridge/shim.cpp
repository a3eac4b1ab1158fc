// Lets a Rust closure be a node of libtorch's graph, and reaches oneDNN's matrix product.
// Bindings only: the logic is in the Rust files beside this.

#include <ATen/native/CPUBlas.h>
#include <torch/csrc/autograd/function.h>

using torch::autograd::variable_list;

// Fills `gradients` with one new tensor, or null, for each input. False means that it panicked.
using Backward = bool (*)(void* closure, at::Tensor* gradient, at::Tensor** gradients);
using Release = void (*)(void* closure);

namespace {

struct RustNode : torch::autograd::Node {
  RustNode(void* closure, Backward backward, Release release)
      : closure(closure, release), backward(backward) {}

  variable_list apply(variable_list&& incoming) override {
    const std::lock_guard<std::mutex> alone(mutex_);
    TORCH_CHECK(closure, "a fused kernel's backward pass runs only once");
    for (const auto& [counter, seen] : versions) {
      TORCH_CHECK(counter.current_version() == seen,
                  "a layer's input was modified in place before the backward pass that needs it");
    }
    variable_list outgoing(num_outputs());
    if (!incoming[0].defined()) return outgoing;
    std::vector<at::Tensor*> made(num_outputs(), nullptr);
    TORCH_CHECK(backward(closure.get(), &incoming[0], made.data()), "a fused kernel failed");
    for (size_t place = 0; place < made.size(); ++place) {
      if (std::unique_ptr<at::Tensor> owned{made[place]}) outgoing[place] = std::move(*owned);
    }
    return outgoing;
  }

  void release_variables() override {
    const std::lock_guard<std::mutex> alone(mutex_);
    closure.reset();
  }

  std::unique_ptr<void, Release> closure;
  Backward backward;
  // How often each input had been written to when the closure took it.
  std::vector<std::pair<c10::VariableVersion, uint32_t>> versions;
};

}  // namespace

extern "C" {

bool host_kernels_records_gradients() noexcept { return at::GradMode::is_enabled(); }

bool host_kernels_is_alone(const at::Tensor* tensor) noexcept {
  return tensor->use_count() == 1 && tensor->has_storage() && tensor->storage().use_count() == 1;
}

void host_kernels_attach(at::Tensor* output, const at::Tensor* const* inputs, size_t count,
                         void* closure, Backward backward, Release release) noexcept {
  variable_list sources;
  for (size_t place = 0; place < count; ++place) sources.push_back(*inputs[place]);
  auto node = std::make_shared<RustNode>(closure, backward, release);
  for (const auto& source : sources) {
    const auto& counter = source.unsafeGetTensorImpl()->version_counter();
    if (counter.enabled()) node->versions.emplace_back(counter, counter.current_version());
  }
  node->set_next_edges(torch::autograd::collect_next_edges(sources));
  torch::autograd::create_gradient_edge(*output, std::move(node));
}

bool host_kernels_multiply(int64_t rows, int64_t columns, int64_t depth, const float* a,
                           int64_t a_step, const float* b, int64_t b_step, float* c,
                           int64_t c_step, bool adds) noexcept try {
  at::native::cpublas::brgemm(rows, columns, depth, a_step, b_step, c_step, adds, a, b, c);
  return true;
} catch (...) {
  return false;
}

}  // extern "C"
