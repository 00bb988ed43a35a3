# shellcheck shell=bash
# Completion of gpuan for bash. `gpuan complete` knows the commands, options and reports.

_gpuan() {
    # Bash also splits at = and :, so the pieces with no space between them are joined again.
    local line=${COMP_LINE:0:COMP_POINT} words=() firsts=() piece i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if [[ $i == 0 || $line == [[:space:]]* ]]; then
            words+=("")
            firsts+=("$i")
        fi
        line=${line#"${line%%[![:space:]]*}"}
        piece=${COMP_WORDS[i]}
        ((i < COMP_CWORD)) || piece=$line
        line=${line:${#piece}}
        words[${#words[@]} - 1]+=${piece//[\"\'\\]/}
    done

    local word=${words[${#words[@]} - 1]} kind kept choice
    COMPREPLY=()
    {
        IFS=$'\t' read -r kind kept
        while IFS=$'\t' read -r choice _; do
            choice=$kept$choice
            COMPREPLY+=("${choice#"${word%"$2"}"}")
        done
    } < <("${words[0]/#\~/$HOME}" complete "${words[@]:1}" 2>/dev/null)

    case $kind in
    words) [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    program)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${firsts[kept + 1]}"
        else
            compopt -o default
            ((kept + 2 < ${#words[@]})) || [[ $2 == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$2")
        fi
        ;;
    esac
}

complete -F _gpuan gpuan
