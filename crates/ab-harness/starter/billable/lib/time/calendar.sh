# shellcheck shell=sh
# Each subshell sets its own year, month and day through split_date.
# shellcheck disable=SC2030,SC2031

is_leap() {
    [ $(($1 % 4)) -eq 0 ]
}

month_length() {
    case $2 in
        4 | 6 | 9 | 11) echo 30 ;;
        2) if is_leap "$1"; then echo 29; else echo 28; fi ;;
        *) echo 31 ;;
    esac
}

# Sets year, month and day from YYYY-MM-DD.
split_date() {
    year=$(decimal "${1%%-*}")
    month=${1#*-}
    month=$(decimal "${month%-*}")
    day=$(decimal "${1##*-}")
}

is_date() (
    case $1 in
        [0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]) split_date "$1" ;;
        *) return 1 ;;
    esac
    [ "$month" -ge 1 ] && [ "$month" -le 12 ] &&
        [ "$day" -ge 1 ] && [ "$day" -le "$(month_length "$year" "$month")" ]
)

days_later() (
    split_date "$1"
    day=$((day + $2))
    while [ "$day" -gt "$(month_length "$year" "$month")" ]; do
        day=$((day - $(month_length "$year" "$month")))
        year=$((year + month / 12))
        month=$((month % 12 + 1))
    done
    printf '%04d-%02d-%02d\n' "$year" "$month" "$day"
)

# Zeller's congruence: 0 is Saturday and 6 is Friday.
weekday() (
    split_date "$1"
    if [ "$month" -lt 3 ]; then
        month=$((month + 12))
        year=$((year - 1))
    fi
    echo $(((day + 13 * (month + 1) / 5 + year + year / 4 - year / 100 + year / 400) % 7))
)
