# shellcheck shell=bash
# Completion for emberline-cli. Commands and options come from the program's own --help.

_emberline_cli_values() {
    case $1 in
    *\ --format) echo table csv jsonl ;;
    *\ --preset) echo cpu waits counters kernel ;;
    *\ --call-graph) echo fp dwarf none ;;
    *\ --to) echo svg pprof trace-json folded ;;
    *\ --weight) echo period samples off-cpu wall calls allocated unfreed pages lock-wait ;;
    report\ --by) echo symbol dso comm thread process cpu file line ;;
    stat\ --by) echo cpu core socket thread interval ;;
    waits\ --by) echo wait stack ;;
    kmem\ --by) echo site order page-caller ;;
    lock\ --by) echo both lock caller ;;
    esac
}

_emberline_cli() {
    local cur prev words cword split choices i
    _init_completion -s || return

    if [[ ${words[1]} == record || ${words[1]} == top ]]; then
        for ((i = 2; i < COMP_CWORD; i++)); do
            if [[ ${COMP_WORDS[i]} == -- ]]; then
                _command_offset $((i + 1))
                return
            fi
        done
    fi

    if ((cword == 1)); then
        choices="$(LC_ALL=C "$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $split == false && $cur == -* ]]; then
        choices=$(LC_ALL=C "$1" "${words[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\? *\(--[a-z-]*=\?\).*/\2/p')
    else
        choices=$(_emberline_cli_values "${words[1]} $prev")
    fi

    if [[ -n $choices ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
    elif [[ $prev == --sysroot ]]; then
        _filedir -d
    else
        _filedir
    fi
}
complete -F _emberline_cli emberline-cli
