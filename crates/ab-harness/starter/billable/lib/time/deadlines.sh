# shellcheck shell=sh

working_day_from() {
    case $(weekday "$1") in
        0) days_later "$1" 2 ;;
        *) echo "$1" ;;
    esac
}

payable_by() {
    working_day_from "$(days_later "$1" "$(setting terms)")"
}

remind_on() {
    days_later "$1" "$(setting reminder)"
}
