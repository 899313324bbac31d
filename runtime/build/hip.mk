# What the Makefiles of this tree need to build with ROCm. Written by `crosswarp port`.
#
#   make GPU_TARGETS="gfx90a gfx1100"    the GPUs to compile for
#   make ROCM_PATH=/opt/rocm-6.2.0       the ROCm to use

ifndef CROSSWARP_ROOT
CROSSWARP_ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
unexport CROSSWARP_ROOT

CROSSWARP_COMMA := ,

ifndef ROCM_PATH
ROCM_PATH := $(or $(shell hipconfig --rocmpath 2>/dev/null),/opt/rocm)
endif
HIPCC ?= $(or $(wildcard $(ROCM_PATH)/bin/hipcc),hipcc)

# An AMD name in the variable that used to choose the CUDA architecture counts too.
GPU_TARGETS ?= $(or $(filter gfx%,$(ARCH) $(GPU_ARCH) $(CUDA_ARCH)),$(HCC_AMDGPU_TARGET),@TARGETS@)
CROSSWARP_ARCH_FLAGS = \
  $(addprefix --offload-arch=,$(subst ;, ,$(subst $(CROSSWARP_COMMA), ,$(GPU_TARGETS))))

# With -idirafter, a program named `array` in the top folder hides no header.
CROSSWARP_INCLUDE := -idirafter '$(subst ','\'',$(CROSSWARP_ROOT))' -D__HIP_PLATFORM_AMD__

# For hipcc. ROCm's clang makes no position-independent code unasked, and most host linkers need it.
CROSSWARP_FLAGS = $(CROSSWARP_ARCH_FLAGS) -fPIC $(CROSSWARP_INCLUDE)

# For a C file that nvcc handed to gcc, which only warns of these.
CROSSWARP_C_FLAGS = $(addprefix -Wno-error=,\
  implicit-function-declaration implicit-int int-conversion incompatible-function-pointer-types)

# For host compilers and linkers.
CROSSWARP_CPPFLAGS = $(filter-out -I/usr/include,-I$(ROCM_PATH)/include) $(CROSSWARP_INCLUDE)
CROSSWARP_LDFLAGS = -L$(ROCM_PATH)/lib -Wl,-rpath,$(ROCM_PATH)/lib

# OpenMP code that hipcc compiled calls clang's libomp, which serves gcc's code too.
CROSSWARP_OPENMP_LIBS = $(foreach folder,$(dir $(realpath \
  $(shell $(HIPCC) -print-resource-dir 2>/dev/null)/../../libomp.so)),$(CROSSWARP_LIBOMP))
CROSSWARP_LIBOMP = -Wl,--push-state,--as-needed $(folder)libomp.so -Wl,--pop-state,-rpath,$(folder)
unexport CROSSWARP_OPENMP_LIBS

# For a compiler $1 that is hipcc in some builds only. Make's built-in rules get this too.
crosswarp_flags_for = $(if $(findstring hipcc,$1),$(CROSSWARP_FLAGS),$(CROSSWARP_CPPFLAGS))
COMPILE.c += $(call crosswarp_flags_for,$(CC))
COMPILE.cc += $(call crosswarp_flags_for,$(CXX))
LINK.c += $(call crosswarp_flags_for,$(CC)) $(CROSSWARP_LDFLAGS)
LINK.cc += $(call crosswarp_flags_for,$(CXX)) $(CROSSWARP_LDFLAGS)
LINK.o += $(CROSSWARP_LDFLAGS)

# hipcc if one of the files $1 has device code or uses rocThrust; otherwise the host compiler $2.
crosswarp_compiler_for = \
  $(if $(shell grep -ls 'include <crosswarp/nvcc.h>' $1 /dev/null),$(HIPCC) $(CROSSWARP_FLAGS),$2)
unexport crosswarp_compiler_for

# After a source file, hipcc takes every input for source until it is told otherwise. It passes on
# --offload-arch only if the last language that it was told is HIP.
crosswarp_inputs = $(foreach input,$1,$(or $(filter -%,$(input)),\
  $(addprefix -x hip ,$(filter %.cu %.cpp %.cc %.cxx,$(input))),\
  $(addprefix -x none ,$(filter %.o %.obj %.a %.so,$(input))),\
  $(patsubst %,-x c % -x hip,$(filter %.c,$(input))),$(input)))

# Stands for `nvcc -dlink`: HIP links device code in the last link.
CROSSWARP_EMPTY_OBJECT = $(HIPCC) -fPIC -x c -c /dev/null

# Answers for Makefiles that ask about CUDA: the versions that the ported sources assume.
CROSSWARP_CAPABILITY = @CAPABILITY@
CROSSWARP_CUDA_RELEASE = echo "Cuda compilation tools, release @CUDA@, V@CUDA@.0"
@CUDNN@endif

# The Makefile that includes this one may look for its own name at the end of the list.
MAKEFILE_LIST := $(filter-out %crosswarp/hip.mk,$(MAKEFILE_LIST))
