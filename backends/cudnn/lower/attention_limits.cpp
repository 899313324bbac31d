// What cuDNN's attention does not take. Its own checks miss some of this, so frontend 1.18 checks
// it first, and so do we. The frontend's rules for versions before 9.10.2 are left out with them.
#include <fmt/format.h>

#include <algorithm>

#include "cudnn/lower/attention.h"

namespace crosswarp::graph::cudnn {
namespace {

constexpr int64_t first_version_for_attention = 91002;
/// A left bound compares positions as floats.
constexpr int64_t most_positions = int64_t{1} << 24;

void decline_if(bool condition, std::string_view reason) {
  if (condition) decline(std::string(reason));
}

/// What a forward node and its backward node both show.
struct Features {
  Features(const Node& attention, const Versions& versions)
      : node(attention),
        version(versions.cudnn),
        major(versions.sm / 10),
        queries(node.input("Q")->dims[2]),
        keys(key_count(node)),
        key_width(node.input("Q")->dims[3]),
        value_width(node.input("V")->dims[3]),
        is_padded(node.flag("padding_mask")),
        is_ragged(std::ranges::any_of(
            std::initializer_list<const char*>{"Q", "K", "V", "O"},
            [&](const char* port) { return at(port)->ragged_offset != nullptr; })),
        has_dropout(draws_dropout(node) || node.input("Dropout_mask")),
        ends_bottom_right(node.has("right_bound") &&
                          node.choice<DiagonalAlignment>("diagonal_alignment") ==
                              DiagonalAlignment::BOTTOM_RIGHT) {}

  const Tensor* at(std::string_view port) const {
    return node.input(port) ? node.input(port) : node.output(port);
  }
  bool has_widths_up_to(int64_t most) const { return key_width <= most && value_width <= most; }
  /// DeepSeek's, for which there are kernels of their own.
  bool has_widths_192_128() const { return key_width == 192 && value_width == 128; }

  const Node& node;
  int64_t version, major, queries, keys, key_width, value_width;
  bool is_padded, is_ragged, has_dropout, ends_bottom_right;
};

void check_rows(const Features& features, std::initializer_list<const char*> ports) {
  for (const char* port : ports) {
    const Tensor& tensor = *features.at(port);
    if (tensor.strides[3] != 1) decline(fmt::format("the last stride of {} is not 1", port));
    for (size_t axis = 0; axis < 3; ++axis) {
      if (tensor.dims[axis] > 1 && (tensor.strides[axis] == 0 ||
                                    tensor.strides[axis] * size_in_bits(tensor.type) % 128 != 0)) {
        decline(fmt::format("the rows of {} do not start at multiples of 16 bytes", port));
      }
    }
    const bool is_narrow = size_in_bits(tensor.type) == 8;
    if (!is_fp8(features.node) && (is_narrow || tensor.type != features.at("Q")->type)) {
      decline(fmt::format("{} is {}", port, name_of(tensor.type)));
    }
    decline_if(
        is_fp8(features.node) && !is_narrow && (features.version < 91300 || features.major < 10),
        "FP8 attention has 16-bit tensors only from cuDNN 9.13 and sm_100 on");
  }
}

void check_types(const Features& features, std::initializer_list<const char*> ports,
                 DataType type) {
  for (const char* port : ports) {
    if (const Tensor* tensor = features.at(port); tensor && tensor->type != type) {
      decline(fmt::format("{} is not {}", port, name_of(type)));
    }
  }
}

void check_masks(const Features& features) {
  const Node& node = features.node;
  const bool has_band = node.has("left_bound") || node.has("right_bound");
  decline_if(node.score_mod && (has_band || node.input("SEQ_LEN_Q")),
             "cuDNN takes a score callback only without masks and lengths");
  decline_if((features.ends_bottom_right || node.has("left_bound")) && !features.is_padded &&
                 features.queries > features.keys,
             "cuDNN takes this band only with no more queries than keys");
  decline_if(features.ends_bottom_right &&
                 (node.input("Bias") || node.flag("alibi_mask") || features.has_dropout),
             "cuDNN takes a bottom-right mask only without bias, ALiBi and dropout");
  decline_if(features.queries + features.keys > most_positions, "its sequences are too long");
  decline_if(features.is_ragged && features.major < 9 && features.version < 91801,
             "ragged attention needs sm_90 or cuDNN 9.18.1");
  decline_if(node.input("SINK_TOKEN") && features.version < 91300, "a sink needs cuDNN 9.13");
  check_types(features, {"SEQ_LEN_Q", "SEQ_LEN_KV"}, DataType::INT32);
}

void check_both_passes(const Features& features, const Versions& versions) {
  require_version(versions, first_version_for_attention, "attention");
  const bool has_fp8 = is_fp8(features.node);
  decline_if(features.major < (has_fp8 ? 9 : 8),
             "cuDNN's attention needs sm_80, and sm_90 for FP8");
  const int64_t multiple = has_fp8 ? 16 : 8;
  if (features.key_width % multiple != 0 || features.value_width % multiple != 0) {
    decline(fmt::format("its head size is no multiple of {}", multiple));
  }
  check_rows(features, {"Q", "K", "V", "O"});
  check_masks(features);
  decline_if(has_fp8 && features.ends_bottom_right && features.major < 10,
             "FP8 attention with a bottom-right mask needs sm_100");
}

void check_backward_sizes(const Features& features) {
  decline_if(features.queries == 1 && features.keys == 1, "it has one query and one key");
  bool fits = features.has_widths_up_to(128);
  if (is_fp8(features.node)) {
    fits = features.major >= 10 ? fits || features.has_widths_192_128()
                                : features.key_width == 128 && features.value_width == 128;
  } else if (features.major == 9) {
    const bool is_near_192_128 = features.key_width > 128 && features.key_width <= 192 &&
                                 features.value_width > 64 && features.value_width <= 128;
    const bool takes_only_192_128 = features.version >= 91100 && features.version < 91300;
    fits = is_near_192_128 && takes_only_192_128 ? features.has_widths_192_128()
                                                 : features.has_widths_up_to(256);
  } else if (features.major == 10 && features.version >= 91100) {
    fits = fits || features.has_widths_192_128();
  }
  decline_if(!fits, "cuDNN's backward pass does not take its head size on this GPU");
}

void check_forward(const Features& features) {
  if (!is_fp8(features.node)) return;
  const bool fits = features.major >= 10
                        ? features.has_widths_up_to(128) ||
                              (features.has_widths_192_128() && features.version >= 91900)
                        : features.has_widths_up_to(256);
  decline_if(!fits, "cuDNN's FP8 attention does not take its head size on this GPU");
  decline_if(!features.at("Amax_O"), "cuDNN's FP8 attention needs Amax_O");
}

void check_fp8_backward(const Features& features) {
  const Node& node = features.node;
  decline_if(node.has("left_bound") || node.integer("right_bound") != 0 ||
                 node.flag("alibi_mask") || node.score_mod || node.score_mod_bprop ||
                 features.has_dropout || features.is_ragged || features.at("dBias") ||
                 features.at("SINK_TOKEN"),
             "cuDNN's FP8 backward pass takes only a bias, a causal mask and lengths");
  decline_if(features.ends_bottom_right && (features.queries > features.keys ||
                                            features.queries % 64 != 0 || features.keys % 64 != 0),
             "FP8 attention with a bottom-right mask needs sequences in multiples of 64");
  for (const char* port : {"Amax_dQ", "Amax_dK", "Amax_dV", "Amax_dP"}) {
    decline_if(!features.at(port), "cuDNN's FP8 backward pass needs every amax");
  }
}

void check_backward(const Features& features) {
  const Node& node = features.node;
  check_backward_sizes(features);
  check_rows(features, {"dO", "dQ", "dK", "dV"});
  if (is_fp8(node)) check_fp8_backward(features);
  decline_if(features.at("DSINK_TOKEN") != nullptr,
             "the sign of cuDNN's gradient of a sink is unconfirmed");
  decline_if(node.input("Dropout_mask") && !node.input("Dropout_scale_inv"),
             "cuDNN needs the inverse of the dropout scale");
  decline_if(features.major == 10 && features.is_ragged && features.at("dBias"),
             "sm_100 has no dBias for ragged attention");
  if (!node.flag("is_deterministic")) return;
  decline_if(features.major == 10 &&
                 (features.version < (is_fp8(node) ? 91900 : 91800) || features.at("dBias") ||
                  features.has_dropout || node.flag("alibi_mask")),
             "sm_100 is deterministic from cuDNN 9.18 on (9.19 for FP8), and without dBias, "
             "dropout and ALiBi");
  decline_if(features.is_ragged && (features.major == 8 || features.major == 12),
             "ragged attention is not deterministic on this GPU");
}

/// It throws unless cuDNN takes both passes of this attention, as far as one of them can tell.
void check_shared_dropout(const Features& features, const Versions& versions) {
  check_both_passes(features, versions);
  check_backward_sizes(features);
  decline_if(size_in_bits(features.at("Q")->type) != 16 || features.at("SINK_TOKEN"),
             "cuDNN draws a dropout mask only for 16-bit attention without a sink");
}

}  // namespace

bool needs_cudnn_dropout(const Node& node, const Versions& versions) {
  if ((node.op != Op::SDPA && node.op != Op::SDPA_BACKWARD) || !draws_dropout(node)) return false;
  return static_cast<bool>(guarded([&] {
    check_shared_dropout(Features(node, versions), versions);
    return true;
  }));
}

void check_attention(const Node& node, const Versions& versions) {
  const Features features(node, versions);
  check_both_passes(features, versions);
  if (draws_dropout(node)) check_shared_dropout(features, versions);
  check_types(features, {"Stats", "Max", "Sum_exp"}, DataType::FLOAT);
  decline_if(features.at("RNG_DUMP") && (features.major == 10 || !draws_dropout(node)),
             "cuDNN does not show this dropout mask");
  node.op == Op::SDPA ? check_forward(features) : check_backward(features);
}

}  // namespace crosswarp::graph::cudnn
