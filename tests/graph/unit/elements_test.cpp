#include "crosswarp/graph/elements.h"

#include <gtest/gtest.h>

#include <cmath>

namespace crosswarp::graph::elements_test {

using enum DataType;

TEST(GraphElements, formats_have_their_published_limits) {
  const struct {
    DataType type;
    double largest;
    double least;
  } formats[] = {{HALF, 65504, 0x1p-24},
                 {BFLOAT16, 0x1.fep127, 0x1p-133},
                 {FP8_E4M3, 448, 0x1p-9},
                 {FP8_E5M2, 57344, 0x1p-16},
                 {FP8_E8M0, 0x1p127, 0x1p-126},
                 {FP4_E2M1, 6, 0.5},
                 {INT4, 7, 1},
                 {UINT8, 255, 1}};
  for (const auto& [type, largest, least] : formats) {
    const uint16_t code_one = 1;
    EXPECT_EQ(largest_finite(type), largest) << name_of(type);
    EXPECT_EQ(load_element(type, &code_one, 0), least) << name_of(type);
  }
}

TEST(GraphElements, every_value_round_trips_and_ties_go_to_the_even_code) {
  for (const DataType type : {HALF, BFLOAT16, FP8_E4M3, FP8_E5M2, FP4_E2M1}) {
    const auto value_of = [&](uint16_t code) { return load_element(type, &code, 0); };
    int wrong = 0;
    for (uint16_t code = 0; value_of(code) < largest_finite(type); ++code) {
      const double low = value_of(code);
      const double high = value_of(code + 1);
      const double tie = (low + high) / 2;
      wrong += !(low < high) || round_to(type, -high) != -high ||
               round_to(type, tie) != (code % 2 == 0 ? low : high) ||
               round_to(type, std::nextafter(tie, low)) != low ||
               round_to(type, std::nextafter(tie, high)) != high;
    }
    EXPECT_EQ(wrong, 0) << name_of(type);
  }
}

TEST(GraphElements, values_out_of_range_saturate_except_in_16_bits) {
  const struct {
    DataType type;
    double given;
    double kept;
  } cases[] = {{HALF, 65519, 65504},
               {HALF, 65520, HUGE_VAL},
               {BFLOAT16, -1e300, -HUGE_VAL},
               {FP8_E4M3, 1e9, 448},
               {FP8_E5M2, -HUGE_VAL, -57344},
               {FP4_E2M1, -100, -6},
               {FP8_E8M0, 0, 0x1p-127},
               {INT4, -9, -8},
               {INT8, 127.5, 127},
               {UINT8, -3, 0},
               {INT32, 2.5, 2},
               {INT32, NAN, 0},
               {INT64, -1e300, -0x1p63},
               {BOOLEAN, -0.25, 1}};
  for (const auto& [type, given, kept] : cases) {
    EXPECT_EQ(round_to(type, given), kept) << name_of(type) << " " << given;
  }
  for (const DataType type : {HALF, BFLOAT16, FP8_E4M3, FP8_E5M2, FP8_E8M0}) {
    EXPECT_TRUE(std::isnan(round_to(type, NAN))) << name_of(type);
  }
}

TEST(GraphElements, a_four_bit_element_leaves_its_neighbour_alone) {
  uint8_t bytes[] = {0xab, 0xcd};
  store_element(INT4, bytes, 1, -1);
  store_element(FP4_E2M1, bytes, 2, 1.5);
  EXPECT_EQ(bytes[0], 0xfb);
  EXPECT_EQ(bytes[1], 0xc3);
  EXPECT_EQ(load_integer(INT4, bytes, 0), -5);
}

TEST(GraphElements, spans_count_gaps_tiles_and_ragged_batches) {
  Tensor tensor{.type = FP4_E2M1, .dims = {3, 3}, .strides = {5, 1}};
  EXPECT_EQ(span_bytes(tensor), 7);

  tensor = {.type = FP8_E8M0, .dims = {2, 130, 5}, .strides = {650, 5, 1}};
  tensor.reordering = Reordering::F8_128x4;
  const int64_t index[] = {1, 100, 4};
  EXPECT_EQ(span_bytes(tensor), 2 * 256 * 8);
  EXPECT_EQ(element_offset(tensor, index), 5 * 512 + 4 * 16 + 3 * 4);

  tensor = {.type = HALF, .dims = {3, 2, 10, 4}, .strides = {8, 4, 8, 1}};
  tensor.ragged_offset = std::make_shared<Tensor>();
  EXPECT_EQ(span_bytes(tensor), 3 * 2 * 10 * 4 * 2);
}

}  // namespace crosswarp::graph::elements_test
