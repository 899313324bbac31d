#include "crosswarp/graph/enums.h"

#include <gtest/gtest.h>

namespace crosswarp::graph {

TEST(GraphEnums, names_round_trip) {
  EXPECT_EQ(name_of(DataType::NOT_SET), "NOT_SET");
  EXPECT_EQ(name_of(DataType::INT4), "INT4");
  EXPECT_EQ(name_of(static_cast<DataType>(99)), "");
  EXPECT_EQ(parse_enum<DataType>("INT8x4"), DataType::INT8x4);
  EXPECT_EQ(parse_enum<PointwiseMode>("RECIPROCAL"), PointwiseMode::RECIPROCAL);
  EXPECT_EQ(parse_enum<DataType>("INT"), std::nullopt);
}

}  // namespace crosswarp::graph
