# Completes crosswarp's commands, options and values in bash. Where it offers none, files are.
_crosswarp() {
  mapfile -t COMPREPLY < <(crosswarp __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _crosswarp crosswarp
