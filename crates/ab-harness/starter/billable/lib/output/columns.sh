# shellcheck shell=sh

entry_row() {
    printf '%-10s  %-12s %6s  %s\n' "$1" "$2" "$(as_clock "$3")" "$4"
}

labelled() {
    printf '%s: %s\n' "$1" "$2"
}
