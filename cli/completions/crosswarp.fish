# Completes crosswarp's commands, options and values in fish. Where it offers none, files are.
function __crosswarp_complete
    set -l current (commandline -ct)
    set -l offers (crosswarp __complete (commandline -opc)[2..] "$current" 2>/dev/null)
    if set -q offers[1]
        printf '%s\n' $offers
    else
        __fish_complete_path "$current"
    end
end
complete -c crosswarp -f -a '(__crosswarp_complete)'
