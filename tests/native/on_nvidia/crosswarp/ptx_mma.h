// Takes the place of the compat header under nvcc, so that tests/tensor/instructions.hip holds the
// real instructions to the layouts that it expects of ours.
#pragma once

#define hipMallocManaged cudaMallocManaged
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipSuccess cudaSuccess

// The text of each option: before the types, and after them.
#define BEFORE_row_col ".row.col"
#define BEFORE_col_row ".col.row"
#define BEFORE_row_row ".row.row"
#define BEFORE_col_col ".col.col"
#define BEFORE_satfinite ".row.col.satfinite"
#define BEFORE_xor_popc ".row.col"
#define BEFORE_and_popc ".row.col"
#define BEFORE_rz ".row.col.rz"
#define BEFORE_rm ".row.col.rm"
#define BEFORE_rp ".row.col.rp"
#define AFTER_row_col
#define AFTER_col_row
#define AFTER_row_row
#define AFTER_col_col
#define AFTER_satfinite
#define AFTER_xor_popc ".xor.popc"
#define AFTER_and_popc ".and.popc"
#define AFTER_rz
#define AFTER_rm
#define AFTER_rp

// The register type that goes with each type of result.
#define REGISTER_f16 ".b32"
#define REGISTER_f32 ".b32"
#define REGISTER_s32 ".b32"
#define REGISTER_f64 ".b64"

// A step for each of the first 1, 2, 4 or 8 registers of an operand.
#define EACH_1(step, ...) step(0, __VA_ARGS__)
#define EACH_2(step, ...) EACH_1(step, __VA_ARGS__) step(1, __VA_ARGS__)
#define EACH_4(step, ...) EACH_2(step, __VA_ARGS__) step(2, __VA_ARGS__) step(3, __VA_ARGS__)
#define EACH_8(step, ...)   \
  EACH_4(step, __VA_ARGS__) \
  step(4, __VA_ARGS__) step(5, __VA_ARGS__) step(6, __VA_ARGS__) step(7, __VA_ARGS__)
#define LIST_1(name) name "0"
#define LIST_2(name) name "0," name "1"
#define LIST_4(name) LIST_2(name) "," name "2," name "3"
#define LIST_8(name) LIST_4(name) "," name "4," name "5," name "6," name "7"
#define LOAD(i, type, name, first) "ld" type " " name #i ", [%0+" #first "+8*" #i "];"
#define STORE(i, type) "st" type " [%0+192+8*" #i "], d" #i ";"
#define LOADS(type, NA, NB, NC) \
  EACH_##NA(LOAD, type, "a", 0) EACH_##NB(LOAD, type, "b", 64) EACH_##NC(LOAD, type, "c", 128)
#define OPERANDS(NA, NB, NC, ND) \
  " {" LIST_##ND("d") "},{" LIST_##NA("a") "},{" LIST_##NB("b") "},{" LIST_##NC("c") "};"

#define REAL_CALL(M, K, OPTION, D, A, B, C, NA, NB, NC, ND)                                     \
  [] __device__(Lane& own) {                                                                    \
    asm volatile("{ .reg " REGISTER_##D " a<8>, b<8>, c<8>, d<8>;" LOADS(                       \
                     REGISTER_##D, NA, NB, NC) "mma.sync.aligned.m" #M "n8k" #K BEFORE_##OPTION \
                 "." #D "." #A "." #B "." #C AFTER_##OPTION OPERANDS(NA, NB, NC, ND)            \
                     EACH_##ND(STORE, REGISTER_##D) "}" ::"l"(&own)                             \
                 : "memory");                                                                   \
  }
#define CALL(...) REAL_CALL(__VA_ARGS__)

namespace crosswarp::ptx {

enum MmaOption {
  mma_row_col,
  mma_col_row,
  mma_row_row,
  mma_col_col,
  mma_satfinite,
  mma_xor_popc,
  mma_and_popc
};

struct Words {
  unsigned at[4];

  __device__ unsigned operator[](int i) const { return at[i]; }
};

/// Lanes that give no row may pass a null pointer, which has no shared address.
__device__ inline unsigned shared_address(const void* row) {
  return row == nullptr ? 0 : static_cast<unsigned>(__cvta_generic_to_shared(row));
}

template <int Count>
__device__ Words ldmatrix(const void* row) {
  static_assert(Count == 4);
  Words words;
  __syncwarp();
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
               : "r"(shared_address(row))
               : "memory");
  return words;
}

template <int Count>
__device__ Words ldmatrix_trans(const void* row) {
  static_assert(Count == 2);
  Words words{};
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
               : "=r"(words.at[0]), "=r"(words.at[1])
               : "r"(shared_address(row))
               : "memory");
  return words;
}

__device__ inline unsigned movmatrix_trans(unsigned word) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(word));
  return word;
}

template <int Count>
__device__ void stmatrix(void* row, Words words) {
  static_assert(Count == 2);
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1,%2};" ::"r"(shared_address(row)),
               "r"(words[0]), "r"(words[1])
               : "memory");
  __syncwarp();
}

template <int Count>
__device__ void stmatrix_trans(void* row, Words words) {
  static_assert(Count == 1);
  __syncwarp();
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};" ::"r"(shared_address(row)),
      "r"(words[0])
      : "memory");
  __syncwarp();
}

}  // namespace crosswarp::ptx
