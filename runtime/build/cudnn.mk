
# Code for cuDNN's frontend links crosswarp's graph library: the one that was there when this tree
# was ported, or else that of the crosswarp on the PATH.
#
#   make CROSSWARP_GRAPH_LIBRARY=DIR/libcrosswarp_graph.so    another
ifndef CROSSWARP_GRAPH_LIBRARY
CROSSWARP_GRAPH_LIBRARY := $(shell ls -d @GRAPH_LIBRARY@ 2>/dev/null || \
  crosswarp toolchain graph-library 2>/dev/null)
endif
CROSSWARP_GRAPH_FOLDER := \
  '$(subst ','\'',$(subst /libcrosswarp_graph.so,,$(CROSSWARP_GRAPH_LIBRARY)))'
CROSSWARP_GRAPH_LDFLAGS := $(if $(CROSSWARP_GRAPH_LIBRARY),\
  -L$(CROSSWARP_GRAPH_FOLDER) -Xlinker -rpath -Xlinker $(CROSSWARP_GRAPH_FOLDER))
CROSSWARP_LDFLAGS += $(CROSSWARP_GRAPH_LDFLAGS)

# Answers for Makefiles that look for the headers, or for the frontend's folder. Ported sources need
# no folder beyond $(CROSSWARP_INCLUDE), so this is just one that exists and is safe after -I.
CROSSWARP_CUDNN_HEADERS := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
CROSSWARP_CUDNN_FOLDER = $(ROCM_PATH)/include
