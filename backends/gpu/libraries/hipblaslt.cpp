// The engine that gives plain large products to hipBLASLt.
//
// A handle holds counters on the device for the kernels that split K, so streams could not share
// one; and making a handle during a capture ends the process. With no workspace, no algorithm
// splits K, and one handle serves every stream. Large products have enough tiles without that.
#include <fmt/format.h>

#include <mutex>

#include "base/process.h"
#include "gpu/engines.h"
#include "gpu/libraries/gemm.h"
#include "gpu/libraries/hipblaslt_api.h"
#include "gpu/runtime/hip.h"
#include "gpu/source/fusion.h"

namespace crosswarp::graph::gpu {
namespace libraries {
namespace {

CROSSWARP_HIPBLASLT_CONSTANTS(CROSSWARP_CONSTANT)

struct Api {
  CROSSWARP_HIPBLASLT_FUNCTIONS(CROSSWARP_MEMBER)
};

Outcome<Api> open_api(const runtime::HipGpu& gpu) {
  const Outcome<vendor::Library> found = gpu.open_hipblaslt();
  if (!found) return found.error();
  const vendor::Library& library = *found;
  Api api;
  std::vector<std::string> missing;
  CROSSWARP_HIPBLASLT_FUNCTIONS(CROSSWARP_BIND)
  if (Outcome<> complete = library.check_complete(missing); !complete) return complete.error();
  return api;
}

/// The library on one GPU.
struct Session {
  const runtime::HipGpu& gpu;
  std::mutex lock;
  std::optional<Outcome<Api>> opened;
  Api api;
  void* handle = nullptr;

  Outcome<> load() {
    const std::lock_guard held(lock);
    if (!opened) {
      opened = open_api(gpu);
      if (*opened) api = **opened;
    }
    return *opened ? Outcome<>() : opened->error();
  }

  /// `work` returns hipBLASLt's status.
  Outcome<> call(ErrorCode code, const std::function<int()>& work) {
    const std::lock_guard held(lock);
    int status = 0;
    if (Outcome<> done = gpu.lend([&] { status = work(); }); !done || status == 0) return done;
    return Failure{code, fmt::format("hipBLASLt failed with status {}", status)};
  }
};

std::optional<int> type_of(const Matrix& matrix) {
  if (matrix.tensor->type == DataType::FLOAT) return HIP_R_32F;
  if (matrix.tensor->type == DataType::HALF) return HIP_R_16F;
  if (matrix.tensor->type == DataType::BFLOAT16) return HIP_R_16BF;
  return {};
}

class GemmKernel final : public Kernel {
 public:
  GemmKernel(Session& session, const Gemm& gemm) : session_(session), gemm_(gemm) {}
  GemmKernel(const GemmKernel&) = delete;
  GemmKernel& operator=(const GemmKernel&) = delete;
  ~GemmKernel() override {
    for (void* layout : {a_, b_, c_}) {
      if (layout) session_.api.hipblasLtMatrixLayoutDestroy(layout);
    }
    if (operation_) session_.api.hipblasLtMatmulDescDestroy(operation_);
  }

  Outcome<> choose_algorithm() {
    int found = 0;
    Outcome<> done = session_.call(ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED, [&] {
      const int status = make_descriptors();
      return status != 0 ? status : ask_heuristic(found);
    });
    return !done || found > 0 ? done : declined("hipBLASLt has no kernel for it on this GPU");
  }

  std::string describe() const override {
    return fmt::format("hipBLASLt's {}{} of [{},{},{}], {} in a batch",
                       gemm_.a.is_transposed ? 'T' : 'N', gemm_.b.is_transposed ? 'T' : 'N',
                       gemm_.c.rows, gemm_.c.columns, gemm_.depth(), gemm_.batches);
  }

  Outcome<> run(const Call& call) const override {
    const float one = 1, zero = 0;
    void* result = call[*gemm_.c.tensor];
    return session_.call(ErrorCode::GRAPH_EXECUTION_FAILED, [&] {
      return session_.api.hipblasLtMatmul(session_.handle, operation_, &one, call[*gemm_.a.tensor],
                                          a_, call[*gemm_.b.tensor], b_, &zero, result, c_, result,
                                          c_, &algorithm_, nullptr, 0, call.stream);
    });
  }

 private:
  int make_descriptors() {
    const Api& api = session_.api;
    int status = session_.handle ? 0 : api.hipblasLtCreate(&session_.handle);
    const auto set = [&](auto setter, void* descriptor, int attribute, auto value) {
      if (status == 0) status = setter(descriptor, attribute, &value, sizeof value);
    };
    for (const auto& [layout, matrix] : {std::pair(&a_, gemm_.a), {&b_, gemm_.b}, {&c_, gemm_.c}}) {
      if (status != 0) return status;
      status = api.hipblasLtMatrixLayoutCreate(layout, type_of(matrix).value_or(HIP_R_32F),
                                               matrix.rows, matrix.columns, matrix.leading);
      if (gemm_.batches == 1) continue;
      set(api.hipblasLtMatrixLayoutSetAttribute, *layout, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
          static_cast<int32_t>(gemm_.batches));
      set(api.hipblasLtMatrixLayoutSetAttribute, *layout,
          HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
    }
    if (status != 0) return status;
    status = api.hipblasLtMatmulDescCreate(&operation_, HIPBLAS_COMPUTE_32F, HIP_R_32F);
    set(api.hipblasLtMatmulDescSetAttribute, operation_, HIPBLASLT_MATMUL_DESC_TRANSA,
        gemm_.a.is_transposed ? HIPBLAS_OP_T : HIPBLAS_OP_N);
    set(api.hipblasLtMatmulDescSetAttribute, operation_, HIPBLASLT_MATMUL_DESC_TRANSB,
        gemm_.b.is_transposed ? HIPBLAS_OP_T : HIPBLAS_OP_N);
    return status;
  }

  int ask_heuristic(int& found) {
    const Api& api = session_.api;
    void* preference = nullptr;
    int status = api.hipblasLtMatmulPreferenceCreate(&preference);
    if (status != 0) return status;
    const uint64_t workspace_bytes = 0;
    status = api.hipblasLtMatmulPreferenceSetAttribute(preference,
                                                       HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                       &workspace_bytes, sizeof workspace_bytes);
    if (status == 0) {
      status = api.hipblasLtMatmulAlgoGetHeuristic(session_.handle, operation_, a_, b_, c_, c_,
                                                   preference, 1, &algorithm_, &found);
    }
    api.hipblasLtMatmulPreferenceDestroy(preference);
    return status;
  }

  Session& session_;
  Gemm gemm_;
  void *operation_ = nullptr, *a_ = nullptr, *b_ = nullptr, *c_ = nullptr;
  HeuristicResult algorithm_{};
};

std::string setting() { return environment_variable("CROSSWARP_HIPBLASLT"); }

bool is_large(const Gemm& gemm) {
  return std::min({gemm.c.rows, gemm.c.columns, gemm.depth()}) >= 256 &&
         gemm.batches * gemm.c.rows * gemm.c.columns >= 1 << 20;
}

class GemmEngine final : public Engine {
 public:
  explicit GemmEngine(const runtime::HipGpu& gpu) : session_{gpu} {}

  std::string name() const override { return "hipblaslt"; }

  /// The emulator is there to check generated kernels, so it uses its stand-in only on request.
  bool handles(Op op) const override {
    const bool is_emulated = session_.gpu.memory_kind() == MemoryKind::host;
    return op == Op::MATMUL && (is_emulated ? setting() == "always" : setting() != "never");
  }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Outcome<Gemm> gemm = gemm_of(node);
    if (!gemm) return gemm.error();
    const std::optional<int> type = type_of(gemm->a);
    if (node.compute_type != DataType::FLOAT || !type || type_of(gemm->b) != type ||
        (type_of(gemm->c) != type && type_of(gemm->c) != HIP_R_32F)) {
      return declined("it is not a FLOAT sum of FLOAT, HALF or BFLOAT16 products");
    }
    if (setting() != "always" && !is_large(*gemm)) return declined("it is small");
    Nodes nodes{&node};
    add_followers(partition, *gemm->c.tensor, nodes);
    if (nodes.size() > 1) return declined("a generated kernel can fuse what follows it");
    if (Outcome<> loaded = session_.load(); !loaded) return loaded.error();
    return Claim{.nodes = nodes,
                 .numerical_notes = {NumericalNote::TENSOR_CORE},
                 .behavior_notes = {BehaviorNote::SUPPORTS_CUDA_GRAPH_NATIVE_API}};
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program& /*program*/, const Claim& claim,
                                         const KnobChoices& /*choices*/) const override {
    const Outcome<Gemm> gemm = gemm_of(*claim.nodes.front());
    if (!gemm) return gemm.error();
    if (!session_.gpu.can_use_null_stream()) return declined("a capture is under way");
    auto kernel = std::make_unique<GemmKernel>(session_, *gemm);
    if (Outcome<> chosen = kernel->choose_algorithm(); !chosen) return chosen.error();
    return std::unique_ptr<Kernel>(std::move(kernel));
  }

 private:
  mutable Session session_;
};

}  // namespace
}  // namespace libraries

void add_library_engines(const Gpu& gpu, Engines& engines) {
  if (const auto* hip = dynamic_cast<const runtime::HipGpu*>(&gpu)) {
    engines.push_back(std::make_unique<libraries::GemmEngine>(*hip));
  }
}

}  // namespace crosswarp::graph::gpu
