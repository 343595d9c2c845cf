# shellcheck shell=sh

trim() {
    printf '%s\n' "$1" | sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//'
}

lower() {
    printf '%s\n' "$1" | tr '[:upper:]' '[:lower:]'
}

is_number() {
    case $1 in
        '' | *[!0-9]*) return 1 ;;
    esac
}

# The shell reads 08 as a bad octal number.
decimal() (
    digits=${1#"${1%%[!0]*}"}
    echo "${digits:-0}"
)
