#!/bin/sh
# Stands for ROCm's @NAME@. Compiler caches must see it change with what it runs: @STAMP@
exec @QUOTED_CROSSWARP@ rocm-compiler @QUOTED_ROOT@ @NAME@ "$@"
