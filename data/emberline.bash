# shellcheck shell=bash
# Completion for emberline.

_emberline() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s || return

    if [[ $prev == --sysroot ]]; then
        _filedir -d
    elif [[ $split == false && $cur == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W '--sysroot= --kallsyms= --version --help' -- "$cur")
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
    else
        _filedir
    fi
}
complete -F _emberline emberline
