#include "cpu/onednn/primitive.h"

#ifdef CROSSWARP_HAS_ONEDNN
#include <dlfcn.h>
#include <omp.h>
#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>
#endif

#include <algorithm>
#include <array>

#include "cpu/processor.h"

namespace crosswarp::graph::cpu::onednn {

Failure run_failure() {
  return {ErrorCode::GRAPH_EXECUTION_FAILED,
          "oneDNN could not run, most likely for lack of memory; ONEDNN_VERBOSE=1 shows the call"};
}

#ifndef CROSSWARP_HAS_ONEDNN

Outcome<> availability() {
  return declined(
      "crosswarp was built without oneDNN; install oneDNN 3 with OpenMP threads (libdnnl-dev), or "
      "on x86-64 pip, which fetches it, and build again with CROSSWARP_ONEDNN=ON");
}
bool multiplies_natively(DataType type) { return type == DataType::FLOAT; }
bool has_matrix_unit() { return false; }
Format format_of(const Layout&) { return nullptr; }
bool is_same(const Format&, const Format&) { return false; }
size_t size_bytes(const Format&) { return 0; }
Outcome<Primitive> Primitive::of(const Product&, int) { return availability().error(); }
Outcome<Primitive> Primitive::reorder(const Format&, const Format&, int) {
  return availability().error();
}
bool Primitive::run(std::initializer_list<const void*>, std::byte*) const { return false; }

#else

namespace {

template <auto destroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    destroy(handle);
  }
};
using Descriptor = std::unique_ptr<dnnl_primitive_desc, Destroyer<dnnl_primitive_desc_destroy> >;
using Attributes = std::unique_ptr<dnnl_primitive_attr, Destroyer<dnnl_primitive_attr_destroy> >;
using PostOps = std::unique_ptr<dnnl_post_ops, Destroyer<dnnl_post_ops_destroy> >;
using Stream = std::unique_ptr<dnnl_stream, Destroyer<dnnl_stream_destroy> >;
using Memory = std::unique_ptr<dnnl_memory, Destroyer<dnnl_memory_destroy> >;

/// The function that oneDNN's calls reach. If Clang built this plug-in, its own calls may go to
/// another OpenMP runtime.
template <class Function>
Function* as_onednn_finds(const char* name, Function* own) {
  void* found = dlsym(RTLD_DEFAULT, name);
  return found ? reinterpret_cast<Function*>(found) : own;
}

int threads_now() {
  static const auto get = as_onednn_finds<int()>("omp_get_max_threads", omp_get_max_threads);
  return get();
}

void set_threads(int threads) {
  static const auto set = as_onednn_finds<void(int)>("omp_set_num_threads", omp_set_num_threads);
  set(threads);
}

/// oneDNN asks OpenMP for the number of threads, and needs the same answer when a primitive is made
/// and when it runs. The setting belongs to the calling thread.
class ThreadCount {
 public:
  explicit ThreadCount(int threads) : is_changed_(threads != before_) {
    if (is_changed_) set_threads(threads);
  }
  ~ThreadCount() {
    if (is_changed_) set_threads(before_);
  }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

 private:
  int before_ = threads_now();
  bool is_changed_;
};

dnnl_engine_t host_engine() {
  static dnnl_engine_t engine = [] {
    dnnl_engine_t made = nullptr;
    dnnl_engine_create(&made, dnnl_cpu, 0);
    return made;
  }();
  return engine;
}

dnnl_stream_t own_stream() {
  thread_local const Stream stream = [] {
    dnnl_stream_t made = nullptr;
    dnnl_stream_create(&made, host_engine(), dnnl_stream_default_flags);
    return Stream(made);
  }();
  return stream.get();
}

dnnl_data_type_t onednn_type(DataType type) {
  switch (type) {
    case DataType::FLOAT:
      return dnnl_f32;
    case DataType::BFLOAT16:
      return dnnl_bf16;
    case DataType::HALF:
      return dnnl_f16;
    case DataType::INT8:
      return dnnl_s8;
    case DataType::UINT8:
      return dnnl_u8;
    case DataType::INT32:
      return dnnl_s32;
    default:
      return dnnl_data_type_undef;
  }
}

Format owned(dnnl_memory_desc_t format) {
  return format ? Format(format, Destroyer<dnnl_memory_desc_destroy>{}) : nullptr;
}

Attributes attributes_of(const Product& product) {
  dnnl_primitive_attr_t raw_attributes = nullptr;
  dnnl_primitive_attr_create(&raw_attributes);
  Attributes attributes(raw_attributes);
  dnnl_post_ops_t raw_list = nullptr;
  dnnl_post_ops_create(&raw_list);
  const PostOps list(raw_list);
  if (!attributes || !list) return nullptr;
  if (product.adds_to_result) dnnl_post_ops_append_sum(raw_list, 1, 0, dnnl_data_type_undef);
  dnnl_primitive_attr_set_post_ops(raw_attributes, raw_list);
  dnnl_primitive_attr_set_scratchpad_mode(raw_attributes, dnnl_scratchpad_mode_user);
  // Otherwise ONEDNN_DEFAULT_FPMATH_MODE could round the inputs, against the plan's notes.
  dnnl_primitive_attr_set_fpmath_mode(raw_attributes, dnnl_fpmath_mode_strict);
  return attributes;
}

dnnl_status_t describe_product(dnnl_primitive_desc_t* made, const Product& product,
                               const_dnnl_primitive_attr_t attributes) {
  const Format first = format_of(product.first);
  const Format second = format_of(product.second);
  const Format result = format_of(product.result);
  if (!first || !second || !result) return dnnl_invalid_arguments;
  if (product.op == Op::MATMUL) {
    return dnnl_matmul_primitive_desc_create(made, host_engine(), first.get(), second.get(),
                                             nullptr, result.get(), attributes);
  }

  dnnl_dims_t stride = {}, gaps = {}, pre = {}, post = {};
  for (size_t i = 0; i < product.window.stride.size(); ++i) {
    stride[i] = product.window.stride[i];
    gaps[i] = product.window.dilation[i] - 1;
    pre[i] = product.window.pre_padding[i];
    post[i] = product.window.post_padding[i];
  }
  const auto forward = [&](dnnl_primitive_desc_t* to, dnnl_prop_kind_t phase, const Format& x,
                           const Format& w, const Format& y) {
    return dnnl_convolution_forward_primitive_desc_create(
        to, host_engine(), phase, dnnl_convolution_direct, x.get(), w.get(), nullptr, y.get(),
        stride, gaps, pre, post, attributes);
  };
  if (product.op == Op::CONV_FPROP) {
    return forward(made, dnnl_forward_inference, first, second, result);
  }
  // The interface wants the forward pass as a hint, of which host routines need nothing.
  const auto any = [](const Layout& layout) { return format_of({DataType::FLOAT, layout.dims}); };
  const bool is_dgrad = product.op == Op::CONV_DGRAD;
  dnnl_primitive_desc_t raw_hint = nullptr;
  forward(&raw_hint, dnnl_forward_training, any(is_dgrad ? product.result : product.second),
          any(is_dgrad ? product.second : product.result), any(product.first));
  const Descriptor hint(raw_hint);
  if (is_dgrad) {
    return dnnl_convolution_backward_data_primitive_desc_create(
        made, host_engine(), dnnl_convolution_direct, result.get(), second.get(), first.get(),
        stride, gaps, pre, post, raw_hint, attributes);
  }
  return dnnl_convolution_backward_weights_primitive_desc_create(
      made, host_engine(), dnnl_convolution_direct, second.get(), result.get(), nullptr,
      first.get(), stride, gaps, pre, post, raw_hint, attributes);
}

std::vector<int> roles_in(Op op) {
  if (op == Op::CONV_DGRAD) return {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC};
  if (op == Op::CONV_WGRAD) return {DNNL_ARG_DIFF_DST, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS};
  return {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
}

/// oneDNN's name for a layout with a column block.
dnnl_format_tag_t blocked_tag(const Layout& layout) {
  const bool is_wide = layout.column_block == 64;
  if (layout.type == DataType::FLOAT) return is_wide ? dnnl_BA16a64b : dnnl_BA16a32b;
  return is_wide ? dnnl_BA16a64b2a : dnnl_BA16a32b2a;
}

Failure refusal(dnnl_status_t status) {
  return declined(std::string("oneDNN has no routine for it (") + dnnl_status2str(status) + ")");
}

#if defined(__x86_64__)
/// Each of oneDNN's instruction sets has the bits of those before it.
bool onednn_uses(dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; }
#else
bool onednn_uses(dnnl_cpu_isa_t) { return false; }
#endif

}  // namespace

struct PrimitiveMaker {
  static Outcome<Primitive> make(const Descriptor& descriptor, const std::vector<int>& roles,
                                 int threads) {
    dnnl_primitive_t raw = nullptr;
    const dnnl_status_t status = dnnl_primitive_create(&raw, descriptor.get());
    if (status != dnnl_success) return refusal(status);
    Primitive made;
    made.primitive_.reset(raw, Destroyer<dnnl_primitive_destroy>{});
    made.threads_ = threads;
    const char* routine = "";
    dnnl_primitive_desc_query(descriptor.get(), dnnl_query_impl_info_str, 0,
                              static_cast<void*>(&routine));
    made.routine_ = routine;

    const auto format_for = [&](int role) {
      dnnl_memory_desc_t copy = nullptr;
      dnnl_memory_desc_clone(
          &copy, dnnl_primitive_desc_query_md(descriptor.get(), dnnl_query_exec_arg_md, role));
      return owned(copy);
    };
    for (const int role : roles) made.arguments_.push_back({role, format_for(role)});
    const Format scratch = format_for(DNNL_ARG_SCRATCHPAD);
    made.scratch_bytes_ = padded_to_64(size_bytes(scratch));
    if (made.scratch_bytes_ > 0) made.arguments_.push_back({DNNL_ARG_SCRATCHPAD, scratch});
    return made;
  }
};

Outcome<> availability() {
  // The process may have loaded another build under the same name before ours.
  const dnnl_version_t& version = *dnnl_version();
  if (version.major != 3 || version.cpu_runtime != DNNL_RUNTIME_OMP || !host_engine()) {
    return declined("this process has a oneDNN other than version 3 with OpenMP threads (it is " +
                    std::to_string(version.major) + "." + std::to_string(version.minor) +
                    "); take that libdnnl off the loader's path");
  }
  return {};
}

bool multiplies_natively(DataType type) {
  if (type == DataType::FLOAT) return true;
  if (chosen_isa() < Isa::AVX512_BF16) return false;
  if (type == DataType::HALF) return onednn_uses(dnnl_cpu_isa_avx512_core_fp16);
  // Older processors add pairs of 8-bit products in 16 bits, which saturate.
  return (type == DataType::BFLOAT16 || type == DataType::INT8) &&
         onednn_uses(dnnl_cpu_isa_avx512_core_bf16);
}

bool has_matrix_unit() { return onednn_uses(dnnl_cpu_isa_avx512_core_amx); }

Format format_of(const Layout& layout) {
  const int rank = static_cast<int>(layout.dims.size());
  const dnnl_data_type_t type = onednn_type(layout.type);
  if (rank == 0 || rank > DNNL_MAX_NDIMS || type == dnnl_data_type_undef) return nullptr;
  if (std::ranges::any_of(layout.strides, [](int64_t stride) { return stride < 1; })) return {};
  dnnl_dims_t dims = {}, strides = {};
  std::ranges::copy(layout.dims, dims);
  std::ranges::copy(layout.strides, strides);
  dnnl_memory_desc_t made = nullptr;
  if (layout.column_block != 0) {
    dnnl_memory_desc_create_with_tag(&made, rank, dims, type, blocked_tag(layout));
  } else if (layout.strides.empty()) {
    dnnl_memory_desc_create_with_tag(&made, rank, dims, type, dnnl_format_tag_any);
  } else {
    dnnl_memory_desc_create_with_strides(&made, rank, dims, type, strides);
  }
  return owned(made);
}

bool is_same(const Format& a, const Format& b) {
  return a && b && dnnl_memory_desc_equal(a.get(), b.get()) != 0;
}

size_t size_bytes(const Format& format) { return dnnl_memory_desc_get_size(format.get()); }

Outcome<Primitive> Primitive::of(const Product& product, int threads) {
  if (const Outcome<> available = availability(); !available) return available.error();
  const ThreadCount count(threads);
  const Attributes attributes = attributes_of(product);
  if (!attributes) return refusal(dnnl_invalid_arguments);
  dnnl_primitive_desc_t raw = nullptr;
  const dnnl_status_t status = describe_product(&raw, product, attributes.get());
  if (status != dnnl_success) return refusal(status);
  return PrimitiveMaker::make(Descriptor(raw), roles_in(product.op), threads);
}

Outcome<Primitive> Primitive::reorder(const Format& from, const Format& to, int threads) {
  if (!from || !to) return refusal(dnnl_invalid_arguments);
  const ThreadCount count(threads);
  dnnl_primitive_desc_t raw = nullptr;
  const dnnl_status_t status = dnnl_reorder_primitive_desc_create(
      &raw, from.get(), host_engine(), to.get(), host_engine(), attributes_of({}).get());
  if (status != dnnl_success) return refusal(status);
  return PrimitiveMaker::make(Descriptor(raw), {DNNL_ARG_FROM, DNNL_ARG_TO}, threads);
}

bool Primitive::run(std::initializer_list<const void*> addresses, std::byte* scratch) const {
  constexpr size_t max_arguments = 4;
  // A thread often runs one primitive many times, so it keeps the last one's memory objects.
  thread_local struct {
    std::weak_ptr<dnnl_primitive> owner;
    std::array<Memory, max_arguments> memories;
  } last;
  if (last.owner.owner_before(primitive_) || primitive_.owner_before(last.owner)) {
    last = {primitive_, {}};
  }
  std::array<dnnl_exec_arg_t, max_arguments> arguments{};
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const auto& [role, format] = arguments_[i];
    void* address = role == DNNL_ARG_SCRATCHPAD ? scratch : const_cast<void*>(addresses.begin()[i]);
    dnnl_memory_t memory = last.memories[i].get();
    const dnnl_status_t status =
        memory ? dnnl_memory_set_data_handle(memory, address)
               : dnnl_memory_create(&memory, format.get(), host_engine(), address);
    if (status != dnnl_success) return false;
    if (!last.memories[i]) last.memories[i].reset(memory);
    arguments[i] = {role, memory};
  }
  const ThreadCount count(threads_);
  return dnnl_primitive_execute(primitive_.get(), own_stream(), static_cast<int>(arguments_.size()),
                                arguments.data()) == dnnl_success;
}

#endif

}  // namespace crosswarp::graph::cpu::onednn
