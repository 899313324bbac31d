#include "graph/plan/workspace.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace crosswarp::graph::plan {
namespace {

/// No address space is larger, and sums of sizes below it cannot overflow.
constexpr int64_t max_workspace_bytes = int64_t{1} << 56;

/// The last step that needs each tensor's memory, be it through a view.
std::vector<size_t> last_uses(const Program& program, const Schedule& schedule) {
  std::vector<int> owner(program.tensors().size());
  std::iota(owner.begin(), owner.end(), 0);
  std::vector<size_t> last(owner.size());
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    const Step& step = schedule.steps[index];
    for (const Node* node : step.claim.nodes) {
      for (const TensorPtr& read : tensors_read_by(*node)) last[owner[read->slot]] = index;
      for (const auto& [port, tensor] : node->outputs) last[tensor->slot] = index;
      if (step.view_offset_bytes) owner[node->output("Y")->slot] = owner[node->input("X")->slot];
    }
  }
  return last;
}

/// Gives each block the lowest gap that holds it.
class Arena {
 public:
  explicit Arena(int64_t alignment) : alignment_(alignment) {}

  int64_t place(int64_t bytes, size_t step, size_t last_step) {
    std::erase_if(live_, [&](const Block& block) { return block.last_step < step; });
    if (bytes < 0 || bytes > max_workspace_bytes || size_ > max_workspace_bytes) {
      size_ = max_workspace_bytes + 1;
      return 0;
    }
    bytes = (bytes + alignment_ - 1) / alignment_ * alignment_;
    int64_t offset = 0;
    auto next = live_.begin();
    for (; next != live_.end() && next->begin - offset < bytes; ++next) offset = next->end;
    live_.insert(next, {offset, offset + bytes, last_step});
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  int64_t size() const { return size_; }

 private:
  struct Block {
    int64_t begin;
    int64_t end;
    size_t last_step;
  };
  int64_t alignment_;
  std::vector<Block> live_;  ///< In order of address.
  int64_t size_ = 0;
};

}  // namespace

HostMemory allocate_host_memory(int64_t bytes) {
  constexpr int64_t alignment = 256;
  const int64_t rounded = (bytes / alignment + 1) * alignment;
  return {static_cast<std::byte*>(std::aligned_alloc(alignment, rounded)), &std::free};
}

Outcome<WorkspaceLayout> lay_out_workspace(const Program& program, const Schedule& schedule,
                                           const std::vector<size_t>& scratch_bytes,
                                           int64_t alignment) {
  const std::vector<size_t> last = last_uses(program, schedule);
  WorkspaceLayout layout;
  Arena arena(alignment);
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    const Step& step = schedule.steps[index];
    for (const Node* node : step.claim.nodes) {
      for (const auto& [port, tensor] : node->outputs) {
        // A result that nothing reads gets memory too, so that no kernel needs a case for it.
        const bool is_stored =
            program.consumers(*tensor).empty() || escapes(program, step.claim.nodes, *tensor);
        if (!tensor->is_virtual || step.view_offset_bytes || !is_stored) continue;
        layout.tensors.push_back(
            {tensor->slot, arena.place(span_bytes(*tensor), index, last[tensor->slot])});
      }
    }
    layout.scratch_offsets.push_back(
        arena.place(static_cast<int64_t>(scratch_bytes[index]), index, index));
  }
  if (arena.size() > max_workspace_bytes) {
    return declined("its workspace would be larger than any memory: check the tensors' dims");
  }
  layout.size_bytes = arena.size();
  return layout;
}

}  // namespace crosswarp::graph::plan
