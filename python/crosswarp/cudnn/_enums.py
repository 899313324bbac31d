"""The enumerations, with the cuDNN frontend's names and values. The library takes the names."""

from enum import Enum


class Enumeration(Enum):
    """Converts to an integer, as an enumeration bound by pybind11 does."""

    def __index__(self) -> int:
        return int(self.value)

    @classmethod
    def _name_of(cls, member: object, argument: str) -> str:
        if not isinstance(member, cls):
            raise TypeError(f"{argument} takes a cudnn.{cls.__name__}, not {member!r}")
        return member.name


class data_type(Enumeration):
    NOT_SET = 0
    FLOAT = 1
    DOUBLE = 2
    HALF = 3
    INT8 = 4
    INT32 = 5
    INT8x4 = 6
    UINT8 = 7
    UINT8x4 = 8
    INT8x32 = 9
    BFLOAT16 = 10
    INT64 = 11
    BOOLEAN = 12
    FP8_E4M3 = 13
    FP8_E5M2 = 14
    FAST_FLOAT_FOR_FP8 = 15
    FP8_E8M0 = 16
    FP4_E2M1 = 17
    INT4 = 18


class tensor_reordering(Enumeration):
    NONE = 0
    INT8x32 = 1
    F16x16 = 2
    F8_128x4 = 3


class reduction_mode(Enumeration):
    NOT_SET = 0
    ADD = 1
    MUL = 2
    MIN = 3
    MAX = 4
    AMAX = 5
    AVG = 6
    NORM1 = 7
    NORM2 = 8
    MUL_NO_ZEROS = 9


class convolution_mode(Enumeration):
    CONVOLUTION = 1
    CROSS_CORRELATION = 2


class norm_forward_phase(Enumeration):
    NOT_SET = 0
    INFERENCE = 1
    TRAINING = 2


class moe_grouped_matmul_mode(Enumeration):
    NONE = 1
    GATHER = 2
    SCATTER = 3


class diagonal_alignment(Enumeration):
    TOP_LEFT = 0
    BOTTOM_RIGHT = 1


class attention_implementation(Enumeration):
    AUTO = 0
    COMPOSITE = 1
    UNIFIED = 2


class heur_mode(Enumeration):
    A = 0
    B = 1
    FALLBACK = 2


class build_plan_policy(Enumeration):
    HEURISTICS_CHOICE = 0
    ALL = 1


class numerical_note(Enumeration):
    TENSOR_CORE = 1
    DOWN_CONVERT_INPUTS = 2
    REDUCED_PRECISION_REDUCTION = 3
    FFT = 4
    NONDETERMINISTIC = 5
    WINOGRAD = 6
    WINOGRAD_TILE_4x4 = 7
    WINOGRAD_TILE_6x6 = 8
    WINOGRAD_TILE_13x13 = 9
    STRICT_NAN_PROP = 10


class behavior_note(Enumeration):
    RUNTIME_COMPILATION = 1
    REQUIRES_FILTER_INT8x32_REORDER = 2
    REQUIRES_BIAS_INT8x32_REORDER = 3
    SUPPORTS_CUDA_GRAPH_NATIVE_API = 4
    CUBLASLT_DEPENDENCY = 5


class knob_type(Enumeration):
    NOT_SET = 0
    SWIZZLE = 1
    TILE_SIZE = 2
    EDGE = 3
    MULTIPLY = 4
    SPLIT_K_BUF = 5
    TILEK = 6
    STAGES = 7
    REDUCTION_MODE = 8
    SPLIT_K_SLC = 9
    IDX_MODE = 10
    SPECFILT = 11
    KERNEL_CFG = 12
    WORKSPACE = 13
    TILE_CGA_M = 14
    TILE_CGA_N = 15
    BLOCK_SIZE = 16
    OCCUPANCY = 17
    ARRAY_SIZE_PER_THREAD = 18
    SPLIT_COLS = 19
    TILE_ROWS = 20
    TILE_COLS = 21
    LOAD_SIZE = 22
    CTA_COUNT = 23
    STREAM_K = 24
    SPLIT_P_SLC = 25
    TILE_M = 26
    TILE_N = 27
    WARP_SPEC_CFG = 28
