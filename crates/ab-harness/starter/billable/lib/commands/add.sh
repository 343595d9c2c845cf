# shellcheck shell=sh

command_add() {
    [ $# -ge 3 ] || misuse 'add needs a date, a client and a duration'
    is_date "$1" || fail "'$1' is not a date"
    minutes=$(to_minutes "$3") || fail "'$3' is not a duration"
    append_entry "$1" "$2" "$minutes" "${4:-}"
}
