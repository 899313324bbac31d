#!/bin/sh
# Stands for the tools that list a machine's GPUs, and gives the targets of the build.
printf '%s\n' @TARGETS@
