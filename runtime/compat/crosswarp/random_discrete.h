// cuRAND's Poisson numbers, by the methods that it uses for each generator and size of the mean.
#ifndef CROSSWARP_RANDOM_DISCRETE_H
#define CROSSWARP_RANDOM_DISCRETE_H

#include <crosswarp/random.h>

#if defined(__cplusplus) && __has_include(<hip/hip_runtime.h>)
namespace crosswarp {
namespace rng {

CROSSWARP_RANDOM unsigned poisson_near_normal(double normal, double mean) {
  return static_cast<unsigned>(::sqrt(mean) * normal + mean + 0.5);
}

/// Knuth's method: count the uniform factors that bring e^mean down to 1.
template <class State>
CROSSWARP_RANDOM unsigned poisson_by_product(State* state, float mean) {
  unsigned count = 0;
  for (float rest = ::expf(mean); (rest *= curand_uniform(state)) > 1;) ++count;
  return count;
}

/// Rejection from a squared logistic curve, which cuRAND fits to the distribution function.
template <class State>
CROSSWARP_RANDOM unsigned poisson_by_rejection(State* state, float mean) {
  const float slope = 1.4324803f / ::sqrtf(mean - 0.12400979f) + 0.00025361075f;
  const float shift = 0.21096735f / ::sqrtf(mean - 1.9738116f) + 0.94201734f;
  const auto curve = [=](float count) {
    const float root = 1 + ::expf(slope * (mean - count) - shift);
    return 1 / (root * root);
  };
  for (;;) {
    const float logit = ::logf(1 / ::sqrtf(curand_uniform(state)) - 1);
    const float count = ::floorf(mean - (shift + logit) / slope);
    const float envelope = 1.3f * (curve(count + 1) - curve(count));
    const float height = envelope * curand_uniform(state);
    const auto log_factorial = static_cast<float>(::lgamma(count + 1.0));
    if (envelope >= 1e-20 && height < ::expf(count * ::logf(mean) - mean - log_factorial))
      return static_cast<unsigned>(count);
  }
}

/// Sums the probabilities up to `uniform`. The factor e^-mean comes in parts that cannot underflow.
CROSSWARP_RANDOM unsigned poisson_by_inversion(double uniform, double mean) {
  unsigned count = 0;
  double term = 1, sum = 1;
  for (int applied = 0; applied < mean; applied += 500) {
    const double factor = ::exp(-::fmin(mean - applied, 500.0));
    term *= factor;
    // NOLINTNEXTLINE(bugprone-float-loop-counter): it holds whole numbers.
    for (sum *= factor; sum < uniform && term > 0; sum += term) term *= mean / ++count;
  }
  return count;
}

template <class State>
CROSSWARP_RANDOM unsigned poisson(State* state, double mean, std::true_type) {
  if (mean > 4000) return poisson_near_normal(curand_normal_double(state), mean);
  return mean < 64 ? poisson_by_product(state, mean) : poisson_by_rejection(state, mean);
}

template <class State>
CROSSWARP_RANDOM unsigned poisson(State* state, double mean, std::false_type) {
  if (mean >= 1000) return poisson_near_normal(curand_normal_double(state), mean);
  const auto word = curand(state);
  const double below_one = sizeof word == 8 ? ((word >> 11) + 0.25) * CROSSWARP_2POW53_INV_DOUBLE
                                            : (word + 0.5) * CROSSWARP_2POW32_INV_DOUBLE;
  return poisson_by_inversion(below_one, mean);
}

/// Walker's alias method, over the tables that hiprandCreatePoissonDistribution makes.
template <class Word, class Tables>
CROSSWARP_RANDOM unsigned from_alias_tables(Word word, const Tables& tables) {
  const auto top = static_cast<unsigned>(word >> (8 * sizeof word - 32));
  const double place = top * CROSSWARP_2POW32_INV_DOUBLE * tables.size;
  const auto column = static_cast<unsigned>(place);
  return tables.offset +
         (place - column < tables.probability[column] ? column : tables.alias[column]);
}

}  // namespace rng

template <class State>
CROSSWARP_RANDOM unsigned curand_poisson(State* state, double mean) {
  return rng::poisson(state, mean, rng::MakesPairs<State>());
}

CROSSWARP_RANDOM uint4 curand_poisson4(curandStatePhilox4_32_10* state, double mean) {
  unsigned counts[4];
  if (mean > 4000) {
    // Whole pairs are drawn, so a normal number that waits in the state stays there.
    const double4 drawn = curand_normal4_double(state);
    const double normals[] = {drawn.x, drawn.y, drawn.z, drawn.w};
    for (int i = 0; i < 4; ++i) counts[i] = rng::poisson_near_normal(normals[i], mean);
  } else {
    for (unsigned& count : counts) count = curand_poisson(state, mean);
  }
  return make_uint4(counts[0], counts[1], counts[2], counts[3]);
}

template <class State, class Tables>
CROSSWARP_RANDOM unsigned curand_discrete(State* state, const Tables* tables) {
  return rng::from_alias_tables(curand(state), *tables);
}

template <class Tables>
CROSSWARP_RANDOM uint4 curand_discrete4(curandStatePhilox4_32_10* state, const Tables* tables) {
  unsigned counts[4];
  for (unsigned& count : counts) count = curand_discrete(state, tables);
  return make_uint4(counts[0], counts[1], counts[2], counts[3]);
}

}  // namespace crosswarp
#endif
#endif
