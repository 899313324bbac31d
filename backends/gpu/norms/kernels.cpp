// Which kernels of norm.h and norm_backward.h a node takes, and the arrays between them.
#include <fmt/format.h>

#include "gpu/norms/problem.h"
#include "gpu/source/chain.h"

namespace crosswarp::graph::gpu::norms {
namespace {

/// The registers that a thread may fill with members. The backward pass holds four values for each.
constexpr int64_t member_registers = 64;

/// Collects the members of the kernels' N, and then their launches.
class Writer {
 public:
  Writer(const Gpu& gpu, const Problem& problem) : source(gpu), problem_(problem) {
    using enum Op;
    const Op op = problem.node.op;
    fields.flag("has_mean", op != RMSNORM && op != RMSNORM_BACKWARD);
    fields.integer("count", volume(problem.space.dims) / volume(problem.statistics));
    inputs({{"Scale", "SCALE"},
            {"Bias", "BIAS"},
            {"Epsilon", "EPSILON"},
            {"Momentum", "MOMENTUM"},
            {"PrevMean", "PREV_RUNNING_MEAN"},
            {"PrevVariance", "PREV_RUNNING_VAR"}});
    outputs({{"Mean", "MEAN"},
             {"InvVariance", "INV_VARIANCE"},
             {"NextMean", "NEXT_RUNNING_MEAN"},
             {"NextVariance", "NEXT_RUNNING_VAR"},
             {"EqBias", "EQ_BIAS"}});
  }

  /// Each is a member's name and a port.
  using Members = std::initializer_list<std::pair<const char*, const char*>>;

  void inputs(Members members) {
    for (const auto& [name, port] : members) {
      fields.type(
          name, add_prologue(source, problem_.program, problem_.claim, problem_.node.input(port)));
    }
  }

  void outputs(Members members) {
    for (const auto& [name, port] : members) {
      fields.type(
          name, add_epilogue(source, problem_.program, problem_.claim, problem_.node.output(port)));
    }
  }

  /// Scratch of these dims, once for each part. With no parts the members are absent.
  void arrays(std::initializer_list<const char*> names, int64_t parts, const Dims& dims) {
    const Space space = problem_.space.of_parts(parts, dims);
    for (const char* name : names) {
      fields.type(name, parts == 0
                            ? "Absent"
                            : source.scratch(space.real, space.dims, Fill::none, space.strides()));
    }
  }

  /// It sums `parts` arrays of `dims` down to `kept`.
  Sweep sweep_of_parts(int64_t parts, const Dims& dims, Dims kept) const {
    kept.insert(kept.begin(), 1);
    return final_sweep(source.target(), problem_.space.of_parts(parts, dims), kept);
  }

  /// Calls `kernel<N, S, more…>`. The first launch closes N.
  void launch(std::string_view kernel, const Sweep& sweep, std::string_view more = "",
              std::optional<Grid> grid = std::nullopt) {
    source.launch(grid.value_or(sweep.grid()),
                  fmt::format("{}<{}, {}{}{}>(a);", kernel, name(), sweep.define(source),
                              more.empty() ? "" : ", ", more));
  }

  const std::string& name() {
    if (name_.empty()) name_ = source.define(fields);
    return name_;
  }

  void launch_moments(const Sweep& sweep) {
    launch("moments_of_parts", sweep);
    launch("add_moments", sweep_of_parts(sweep.parts, sweep.kept, sweep.kept),
           sweep.define(source));
  }

  Source source;
  Fields fields;

 private:
  const Problem& problem_;
  std::string name_;
};

int64_t members_held(const Problem& problem, int64_t values_each) {
  return member_registers * 32 / size_in_bits(problem.space.real) / values_each;
}

std::string describe(const Sweep& sweep, bool is_resident) {
  return fmt::format("{}, {} threads to a group, runs of {} {} groups",
                     is_resident ? "in registers" : fmt::format("in {} parts", sweep.parts),
                     sweep.sharers, sweep.space.width, sweep.is_across ? "across" : "within");
}

/// The groups that share a scale must be neighbours, so its other axes become the slowest.
Space by_families(const Problem& problem) {
  Space space = problem.space;
  std::ranges::stable_partition(space.order, [&](size_t axis) {
    return problem.parameters[axis] == 1 || problem.statistics[axis] == 1;
  });
  return space;
}

std::optional<Sweep> resident_backward(const Target& target, const Problem& problem) {
  if (!problem.scales_members()) {
    return resident_sweep(target, problem.space, problem.statistics, members_held(problem, 2));
  }
  if (problem.statistics[problem.space.order[0]] != 1) return std::nullopt;
  return resident_sweep(target, by_families(problem), problem.statistics, members_held(problem, 4));
}

/// Adds up dscale and dbias from `parts` arrays of the scale's dims, or else from the groups' sums.
void launch_parameter_sums(Writer& writer, const Problem& problem, int64_t parts) {
  if (problem.scales_members()) {
    writer.launch("add_parameter_sums",
                  writer.sweep_of_parts(parts, problem.parameters, problem.parameters),
                  fmt::format("{0}::BiasParts, {0}::ScaleParts", writer.name()));
  } else if (problem.parameters != problem.statistics) {
    writer.launch("add_parameter_sums",
                  writer.sweep_of_parts(1, problem.statistics, problem.parameters),
                  fmt::format("{0}::GroupFirsts, {0}::GroupSeconds", writer.name()));
  }
}

void add_parameter_arrays(Writer& writer, const Problem& problem, int64_t parts) {
  if (!problem.scales_members()) parts = 0;
  writer.arrays({"ScaleParts"}, parts, problem.parameters);
  writer.arrays({"BiasParts"}, problem.node.output("DBIAS") ? parts : 0, problem.parameters);
}

void write_resident_backward(Writer& writer, const Problem& problem, const Sweep& sweep) {
  int64_t families = 1;
  int64_t blocks = sweep.tiles();
  if (problem.scales_members()) {
    // Each block leaves a copy of the parameters' sums, so there are only enough to fill the GPU.
    families = volume(problem.parameters) / (sweep.members * sweep.space.width);
    const int64_t tiles = divide_up(sweep.groups / families, sweep.threads / sweep.sharers);
    const int64_t filling = divide_up(768, sweep.threads) * writer.source.target().processors;
    blocks = divide_up(tiles, divide_up(tiles, divide_up(filling, families)));
  }
  const bool sums_groups = !problem.scales_members() && problem.parameters != problem.statistics;
  writer.arrays({"GroupFirsts", "GroupSeconds"}, sums_groups ? 1 : 0, problem.statistics);
  add_parameter_arrays(writer, problem, blocks);
  writer.launch("resident_norm_backward", sweep,
                fmt::format("{}, {}", sweep.groups / families, blocks),
                Grid{.blocks = {families * blocks, 1, 1}, .threads = sweep.threads});
  launch_parameter_sums(writer, problem, blocks);
}

void write_parted_backward(Writer& writer, const Problem& problem, const Sweep& sweep) {
  const bool has_statistics = problem.node.input("INV_VARIANCE") != nullptr;
  const Sweep columns = parted_sweep(writer.source.target(), problem.space, problem.parameters);
  writer.arrays({"PartFirsts", "PartSeconds"}, sweep.parts, problem.statistics);
  writer.arrays({"GroupFirsts", "GroupSeconds"}, 1, problem.statistics);
  add_parameter_arrays(writer, problem, columns.parts);
  if (!has_statistics) {
    writer.arrays({"PartCentres"}, sweep.parts, problem.statistics);
    writer.launch_moments(sweep);
  }
  writer.launch("gradient_sums_of_parts", sweep);
  writer.launch("add_gradient_sums", writer.sweep_of_parts(sweep.parts, sweep.kept, sweep.kept));
  if (problem.scales_members()) writer.launch("parameter_sums_of_parts", columns);
  launch_parameter_sums(writer, problem, columns.parts);
  // Last, as dx may take the place of dy.
  if (problem.node.output("DX")) writer.launch("apply_norm_backward", sweep);
}

}  // namespace

Outcome<std::unique_ptr<Kernel>> build_forward(const Gpu& gpu, const Problem& problem) {
  Writer writer(gpu, problem);
  writer.source.include("norm.h");
  writer.inputs({{"X", "X"}});
  writer.outputs({{"Y", "Y"}});
  if (const auto sweep = resident_sweep(gpu.target(), problem.space, problem.statistics,
                                        members_held(problem, 1))) {
    writer.launch("resident_norm", *sweep);
    return writer.source.finish(describe(*sweep, true));
  }
  const Sweep sweep = parted_sweep(gpu.target(), problem.space, problem.statistics);
  writer.arrays({"PartCentres", "PartFirsts", "PartSeconds"}, sweep.parts, problem.statistics);
  writer.arrays({"Centre", "Shift", "Inverse"}, 1, problem.statistics);
  writer.launch_moments(sweep);
  writer.launch("apply_norm", sweep);
  return writer.source.finish(describe(sweep, false));
}

Outcome<std::unique_ptr<Kernel>> build_backward(const Gpu& gpu, const Problem& problem) {
  Writer writer(gpu, problem);
  writer.source.include("norm_backward.h");
  writer.inputs({{"X", "X"}, {"DY", "DY"}});
  writer.outputs({{"DX", "DX"},
                  {"DScale", "DSCALE"},
                  {"DBias", "DBIAS"},
                  {"EqScaleDy", "EQ_SCALE_DY"},
                  {"EqScaleX", "EQ_SCALE_X"}});
  writer.fields.flag("scales_members", problem.scales_members());
  writer.fields.flag("has_group_parameters", problem.parameters == problem.statistics);
  const std::optional<Sweep> resident = resident_backward(gpu.target(), problem);
  if (resident || problem.node.input("INV_VARIANCE")) {
    writer.inputs({{"Centre", "MEAN"}, {"Inverse", "INV_VARIANCE"}});
    writer.fields.type("Shift", "Absent");
  } else {
    writer.arrays({"Centre", "Shift", "Inverse"}, 1, problem.statistics);
  }
  const Sweep sweep =
      resident.value_or(parted_sweep(gpu.target(), problem.space, problem.statistics));
  (resident ? write_resident_backward : write_parted_backward)(writer, problem, sweep);
  return writer.source.finish(describe(sweep, resident.has_value()));
}

Outcome<std::unique_ptr<Kernel>> build_finalize(const Gpu& gpu, const Problem& problem) {
  Writer writer(gpu, problem);
  writer.source.include("norm.h");
  writer.inputs({{"Sum", "SUM"}, {"SquareSum", "SQ_SUM"}, {"Count", "ACCUM_COUNT"}});
  writer.outputs({{"EqScale", "EQ_SCALE"}});
  writer.launch("finalize_batch_norm",
                final_sweep(gpu.target(), problem.space, problem.statistics));
  writer.source.check_on_host([&node = problem.node](const Call& call) -> Outcome<> {
    const Tensor& tensor = *node.input("ACCUM_COUNT");
    const double count = load_element(tensor.type, call[tensor], 0);
    if (count >= 1) return {};
    return Failure{ErrorCode::INVALID_VARIANT_PACK,
                   fmt::format("node '{}': ACCUM_COUNT '{}' holds {}; give the number of elements "
                               "in each sum, at least 1",
                               node.name, tensor.name, count)};
  });
  return writer.source.finish("a thread for each channel");
}

}  // namespace crosswarp::graph::gpu::norms
