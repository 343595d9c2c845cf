# shellcheck shell=sh

# Reads 45m, 2h, 1h30m or 45.
to_minutes() (
    case $1 in
        *h*m) hours=${1%%h*} minutes=${1#*h} ;;
        *h*) hours=${1%%h*} minutes=0 ;;
        *) hours=0 minutes=$1 ;;
    esac
    minutes=${minutes%m}
    is_number "$hours" && is_number "$minutes" || return 1
    echo $(($(decimal "$hours") * 60 + $(decimal "$minutes")))
)

as_clock() {
    printf '%d:%02d\n' $(($1 / 60)) $(($1 % 60))
}
