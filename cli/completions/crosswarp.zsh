#compdef crosswarp
# Completes crosswarp's commands, options and values in zsh. Where it offers none, files are.
_crosswarp() {
  local -a offers
  offers=(${(f)"$(crosswarp __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=("${(@)offers//:/\\:}")
  offers=("${(@)offers/$'\t'/:}")
  if (($#offers)); then _describe crosswarp offers; else _files; fi
}
if [[ $funcstack[1] == _crosswarp ]]; then _crosswarp "$@"; else compdef _crosswarp crosswarp; fi
