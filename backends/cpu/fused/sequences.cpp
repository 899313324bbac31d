#include "cpu/fused/sequences.h"

#include <algorithm>
#include <utility>

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::fused_api {

SequenceKernel::SequenceKernel(const Node& node, int64_t rows)
    : node_(node),
      q_(*node.input("Q")),
      k_(*node.input("K")),
      v_(node.input("V")),
      // The weights of the values are rounded to bfloat16s too, which a finer result would show.
      multiplier_(isa_,
                  fits_bfloat16(q_.type) && fits_bfloat16(k_.type) &&
                      (!v_ || (fits_bfloat16(v_->type) && fits_bfloat16(node.output("O")->type)))),
      group_(q_.dims[1] / k_.dims[1]),
      tile_queries_(std::clamp<int64_t>(rows / group_, 1, q_.dims[2])),
      words_(multiplier_.words_for(q_.dims[3])),
      value_columns_(v_ ? round_up(v_->dims[3], granule) : 0) {
  const Tensor* offsets = node.input("Offsets_Q");
  const int64_t sequences = offsets ? offsets->dims[0] - 1 : q_.dims[0];
  slots_ = offsets ? round_up(k_.dims[2], granule) + sequences * granule
                   : round_up(k_.dims[2], granule) * sequences;
  const double products = static_cast<double>(volume(q_.dims)) * static_cast<double>(k_.dims[2]);
  const int64_t tiles = fused::blocks_in(q_.dims[0] * q_.dims[2], tile_queries_) + sequences - 1;
  workers_ = workers_for(tiles * k_.dims[1], 0.02 * products);
  const int64_t widest = std::max(q_.dims[3], value_columns_);
  line_at_ = own_.add(1, widest);
  staged_at_ = own_.add(granule, multiplier_.words_for(widest));
  rows_at_ = own_.add(round_up(tile_queries_ * group_, granule), words_ | panel_width);
}

void SequenceKernel::plan_scratch() {
  all_.add(slots_, k_.dims[1] * words_);
  values_at_ = all_.add(multiplier_.words_for(slots_), k_.dims[1] * value_columns_);
  own_at_ = all_.add(workers_, own_.floats());
}

Built SequenceKernel::checked(std::unique_ptr<SequenceKernel> kernel) {
  if (kernel->all_.is_too_large()) return declined("its keys are too many to pack");
  for (const auto& [port, tensor] : kernel->node_.outputs) {
    if (const Outcome<> fits = check_whole_bytes(port, *tensor); !fits) return fits.error();
  }
  return {std::move(kernel)};
}

std::string SequenceKernel::describe() const {
  return multiplier_.describe() + ", tiles of " + std::to_string(tile_queries_) + " queries, " +
         describe_workers(workers_);
}

Outcome<> SequenceKernel::run(const Call& call) const {
  const Outcome<std::vector<fused::Sequence>> sequences = fused::sequences_of(node_, call.data);
  if (!sequences) return sequences.error();
  std::vector<Piece> granules;
  std::vector<Piece> tiles;
  for (const fused::Sequence& sequence : *sequences) {
    const int64_t first_slot = std::ssize(granules) * granule;
    for (int64_t key = 0; key < sequence.keys; key += granule) {
      granules.push_back({&sequence, key, first_slot});
    }
    // Later queries see more keys, so they go first.
    for (int64_t tile = fused::blocks_in(sequence.queries, tile_queries_); tile-- > 0;) {
      tiles.push_back({&sequence, tile * tile_queries_, first_slot});
    }
  }

  const int64_t heads = k_.dims[1];
  parallel_for(workers_, std::ssize(granules) * heads, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t i = begin; i < end; ++i) {
      pack_keys(call, granules[i / heads], i % heads, scratch_of(call, worker));
    }
  });
  const int64_t count = std::ssize(tiles);
  parallel_tasks(workers_, count * heads, [&](int64_t task, int worker) {
    start_tile(call, tiles[task % count], task / count, scratch_of(call, worker));
  });
  return {};
}

float* SequenceKernel::scratch_of(const Call& call, int worker) const {
  return reinterpret_cast<float*>(call.scratch) + own_at_ + worker * own_.floats();
}

Panels SequenceKernel::keys_of(const Call& call, int64_t head, int64_t slot) const {
  const Panels all{reinterpret_cast<float*>(call.scratch), words_ * panel_width};
  return all.at(0, head * slots_ + slot);
}

Panels SequenceKernel::values_of(const Call& call, int64_t head, int64_t slot) const {
  const Panels all{reinterpret_cast<float*>(call.scratch) + values_at_,
                   multiplier_.words_for(slots_) * panel_width};
  return all.at(multiplier_.words_for(slot), head * value_columns_);
}

void SequenceKernel::pack_row(const Call& call, const Tensor& from, int64_t offset, float* scratch,
                              float* to) const {
  runs_.read(from.type, call[from], offset, from.strides[3], from.dims[3], scratch + line_at_);
  multiplier_.pack_row(scratch + line_at_, from.dims[3], to);
}

Matrix SequenceKernel::stage_granule(const Call& call, const Tensor& from, const Piece& piece,
                                     int64_t head, float* scratch) const {
  const fused::Sequence& sequence = *piece.sequence;
  const Matrix staged{scratch + staged_at_, multiplier_.words_for(from.dims[3])};
  const int64_t rows = std::min(granule, sequence.keys - piece.first);
  const int64_t first = sequence.batch * from.strides[0] + head * from.strides[1] +
                        (sequence.first_key + piece.first) * from.strides[2];
  for (int64_t row = 0; row < rows; ++row) {
    pack_row(call, from, first + row * from.strides[2], scratch, staged.row(row));
  }
  std::fill(staged.row(rows), staged.row(granule), 0.0F);
  return staged;
}

void SequenceKernel::pack_keys(const Call& call, const Piece& piece, int64_t head,
                               float* scratch) const {
  const int64_t slot = piece.first_slot + piece.first;
  const Matrix keys = stage_granule(call, k_, piece, head, scratch);
  for (int64_t row = 0; row < granule; row += panel_width) {
    multiplier_.rows_to_columns(keys.at(row, 0), words_, keys_of(call, head, slot + row));
  }
  if (!v_) return;
  multiplier_.rows_to_depth(stage_granule(call, *v_, piece, head, scratch), value_columns_,
                            values_of(call, head, slot));
}

void SequenceKernel::start_tile(const Call& call, const Piece& piece, int64_t head,
                                float* scratch) const {
  const QueryTile tile{call,
                       *piece.sequence,
                       head,
                       piece.first,
                       std::min(tile_queries_, piece.sequence->queries - piece.first),
                       {scratch + rows_at_, words_ | panel_width},
                       keys_of(call, head, piece.first_slot),
                       values_of(call, head, piece.first_slot),
                       scratch};
  const int64_t rows = tile.queries * group_;
  for (int64_t row = 0; row < rows; ++row) {
    pack_row(call, q_, tile.offset_in(q_, head * group_ + row % group_, row / group_), scratch,
             tile.rows.row(row));
  }
  std::fill(tile.rows.row(rows), tile.rows.row(round_up(rows, granule)), 0.0F);
  const Multiplier::Turn turn(multiplier_);
  run_tile(tile);
}

}  // namespace crosswarp::graph::cpu::fused_api
