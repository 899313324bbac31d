// Runs a plan of cuDNN. All but the addresses is worked out when it is built.
#include "cudnn/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <list>

#include "cudnn/staging.h"

namespace crosswarp::graph::cudnn {
namespace {

constexpr int64_t scratch_alignment = 256;

int64_t padded(int64_t bytes) {
  return (bytes + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
}

class PlanKernel final : public Kernel {
 public:
  PlanKernel(const Gpu& gpu, const Program& program, const OperationGraph& graph,
             const std::string& configuration)
      : gpu_(gpu), plan_(graph.plan(configuration)), scratch_bytes_(plan_->workspace_bytes) {
    const Description& description = graph.description();
    text_ =
        fmt::format("cuDNN's {} on {} operations", configuration, description.operations.size());
    for (const Id id : description.used_operands()) {
      const Operand& operand = description.operands[id];
      if (operand.storage == Storage::none) continue;
      if (operand.starts_at_zero) zeroed_.emplace_back(sources_.size(), operand.size_bytes);
      if (operand.storage == Storage::buffer)
        note_buffer(*program.tensors()[operand.slot], operand);
      uids_.push_back(id + 1);
      sources_.push_back(source_of(operand));
    }
  }

  size_t scratch_bytes() const override { return scratch_bytes_; }
  std::string describe() const override { return text_; }

  Outcome<> run(const Call& call) const override {
    if (!gpu_.planning_handle()) return gpu_.device().check_present();
    Outcome<> ran = guarded([&] {
      bind_and_queue(call);
      return std::monostate();
    });
    if (ran || ran.error().code != ErrorCode::GRAPH_NOT_SUPPORTED) return ran;
    return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                   fmt::format("{} failed ({}): check the buffers, or choose another plan", text_,
                               ran.error().message)};
  }

 private:
  /// The call's address for `slot`, or else a place in the scratch, or else `address`.
  struct Source {
    int slot = -1;
    int64_t scratch_offset = -1;
    void* address = nullptr;
  };

  void note_buffer(const Tensor& tensor, const Operand& operand) {
    // No load is wider than the tensor, so a scalar may lie anywhere in an array of them.
    const auto widest =
        static_cast<uint64_t>(std::min(operand.alignment_bytes, span_bytes(tensor)));
    buffers_.push_back({&tensor, sources_.size(), std::bit_floor(widest), operand.is_written});
  }

  Source source_of(const Operand& operand) {
    if (operand.storage == Storage::scratch) {
      const int64_t offset = padded(scratch_bytes_);
      scratch_bytes_ = offset + operand.size_bytes;
      return {.scratch_offset = offset};
    }
    if (operand.storage == Storage::host_constant) {
      HostConstant& constant = host_constants_.emplace_back();
      operand.bytes.copy(constant.bytes.data(), constant.bytes.size());
      return {.address = constant.bytes.data()};
    }
    if (operand.storage != Storage::device_constant) return {.slot = operand.slot};
    if (!gpu_.planning_handle()) return {};
    const Device& device = gpu_.device();
    void* address = device_constants_.emplace_back(allocate(device, operand.bytes.size())).get();
    require(device.copy(address, operand.bytes.data(), operand.bytes.size(), nullptr));
    require(device.wait(nullptr));
    return {.address = address};
  }

  void bind_and_queue(const Call& call) const {
    std::array<void*, 32> few{};
    std::vector<void*> many(sources_.size() > few.size() ? sources_.size() : 0);
    void** addresses = many.empty() ? few.data() : many.data();
    for (size_t index = 0; index < sources_.size(); ++index) {
      const Source& source = sources_[index];
      addresses[index] = source.slot >= 0             ? call.data[source.slot]
                         : source.scratch_offset >= 0 ? call.scratch + source.scratch_offset
                                                      : source.address;
    }
    const auto is_aligned = [&](const BufferUse& use) {
      return use.is_aligned(addresses[use.index]);
    };
    if (std::ranges::all_of(buffers_, is_aligned)) return queue(call, addresses);
    const Staging staging(gpu_.device(), buffers_, addresses, call.stream);
    queue(call, addresses);
    staging.finish();
  }

  void queue(const Call& call, void** addresses) const {
    for (const auto& [index, bytes] : zeroed_) {
      require(gpu_.device().fill_with_zeros(addresses[index], bytes, call.stream));
    }
    const Gpu::Current current(gpu_);
    void* workspace = plan_->workspace_bytes > 0 ? call.scratch : nullptr;
    const Descriptor pack(BACKEND_VARIANT_PACK_DESCRIPTOR);
    pack.set(ATTR_VARIANT_PACK_WORKSPACE, TYPE_VOID_PTR, workspace)
        .set(ATTR_VARIANT_PACK_DATA_POINTERS, TYPE_VOID_PTR, std::ssize(uids_),
             static_cast<const void*>(addresses))
        .set(ATTR_VARIANT_PACK_UNIQUE_IDS, TYPE_INT64, std::ssize(uids_), uids_.data())
        .finalize();
    const std::lock_guard held(plan_->lock);
    gpu_.execute(plan_->descriptor.raw(), pack.raw(), call.stream);
  }

  struct HostConstant {
    alignas(16) std::array<char, 16> bytes{};
  };

  const Gpu& gpu_;
  std::shared_ptr<const ExecutionPlan> plan_;
  int64_t scratch_bytes_;  ///< cuDNN's workspace comes first.
  std::string text_;
  std::vector<int64_t> uids_;
  std::vector<Source> sources_;
  std::vector<BufferUse> buffers_;
  std::vector<std::pair<size_t, int64_t>> zeroed_;
  std::list<HostConstant> host_constants_;
  std::vector<DeviceMemory> device_constants_;
};

}  // namespace

std::unique_ptr<Kernel> make_kernel(const Gpu& gpu, const Program& program,
                                    const OperationGraph& graph, const std::string& configuration) {
  return std::make_unique<PlanKernel>(gpu, program, graph, configuration);
}

}  // namespace crosswarp::graph::cudnn
