#include "cpu/vector/stages.h"

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::vector {
namespace {

struct Sweep {
  /// Where parts would add to the same elements, each but the first has a copy. The copies are
  /// joined in order, so the result does not depend on timing.
  struct Totals {
    int access;
    Fold fold;
    int copies;
    int64_t copies_at;
    int64_t copy_bytes;
  };

  double* copy_of(const Totals& totals, int64_t part, const Call& call) const {
    if (part == 0 || totals.copies == 0)
      return chain.accesses[totals.access].elements<double>(call);
    return reinterpret_cast<double*>(call.scratch + totals.copies_at +
                                     (part - 1) * totals.copy_bytes);
  }

  void run_part(int64_t part, const Call& call) const {
    Runner runner(chain, call, settings.isa, settings.tile_size);
    for (const Totals& totals : folds)
      runner.place(totals.access).data = copy_of(totals, part, call);
    nest.for_each_plane(part, [&](const Nest::Plane& plane) {
      for (size_t i = 0; i < chain.accesses.size(); ++i) {
        Place& place = runner.place(i);
        place = {place.data, plane.offsets[i], plane.row_strides[i], plane.column_strides[i]};
      }
      runner.run(plane.rows, plane.columns);
    });
  }

  void operator()(const Call& call) const {
    for (const Totals& totals : folds) {
      for (int part = 0; part <= totals.copies; ++part) {
        std::fill_n(copy_of(totals, part, call), chain.accesses[totals.access].size,
                    identity_of(totals.fold));
      }
    }
    parallel_for(nest.parts(), nest.parts(), [&](int64_t begin, int64_t end, int) {
      for (int64_t part = begin; part < end; ++part) run_part(part, call);
    });
    for (const Totals& totals : folds) {
      double* all = copy_of(totals, 0, call);
      for (int part = 1; part <= totals.copies; ++part) {
        const double* copy = copy_of(totals, part, call);
        for (int64_t i = 0; i < chain.accesses[totals.access].size; ++i) {
          all[i] = join(totals.fold, all[i], copy[i]);
        }
      }
    }
  }

  Settings settings;
  Chain chain;
  Nest nest;
  std::vector<Totals> folds;
};

}  // namespace

Access Stages::new_array(DataType type, const Dims& dims) {
  Access array{Access::Home::SCRATCH, scratch_bytes_, type, Dims(dims.size(), 0), 1};
  for (const size_t axis : axes_by_stride(dims, leader_.strides)) {
    array.strides[axis] = array.size;
    array.size *= dims[axis];
  }
  scratch_bytes_ += padded_bytes(array.size * (size_in_bits(type) / 8));
  return array;
}

void Stages::add_sweep(ChainBuilder& builder, const Dims& dims) {
  Sweep sweep{settings_, builder.finish()};
  sweep.nest = Nest(dims, leader_.strides, sweep.chain.accesses);
  std::vector<int> folded;
  for (const Step& step : sweep.chain.steps) {
    if (step.kind == Step::Kind::FOLD) folded.push_back(step.access);
    if (step.kind != Step::Kind::STORE) continue;
    Access& result = sweep.chain.accesses[step.access];
    result.streams =
        result.home == Access::Home::BUFFER && settings_.streams(*program_.tensors()[result.at]);
    streams_ = streams_ || result.streams;
  }
  sweep.nest.share(settings_.workers(sweep.chain.nanoseconds() * volume(dims)), 1, folded);
  for (const Step& step : sweep.chain.steps) {
    if (step.kind != Step::Kind::FOLD) continue;
    const int copies = sweep.nest.overlaps(step.access) ? sweep.nest.parts() - 1 : 0;
    const int64_t bytes = padded_bytes(sweep.chain.accesses[step.access].size * 8);
    sweep.folds.push_back({step.access, step.fold, copies, scratch_bytes_, bytes});
    scratch_bytes_ += copies * bytes;
  }
  whole_sweeps_ += dims == leader_.dims;
  workers_ = std::max(workers_, sweep.nest.parts());
  stages_.emplace_back(std::move(sweep));
}

void Stages::add_output(const Access& array, std::string_view port) {
  const Tensor* output = stored_output(program_, nodes_, port);
  if (!output) return;
  ChainBuilder chain = new_chain();
  chain.store(access_of(*output, leader_.dims.size()), chain.load(array));
  add_sweep(chain, output->dims);
}

std::string Stages::describe() const {
  return std::to_string(whole_sweeps_) + (whole_sweeps_ == 1 ? " pass" : " passes") +
         " in tiles of up to " + std::to_string(settings_.tile_size) +
         (streams_ ? ", stored past the caches, " : ", ") + settings_.describe(workers_);
}

Outcome<> Stages::run(const Call& call) const {
  for (const auto& stage : stages_) stage(call);
  return {};
}

}  // namespace crosswarp::graph::cpu::vector
