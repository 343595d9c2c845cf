# shellcheck shell=sh

# The percentage taken off a job of this many minutes.
rebate_percent() {
    if [ "$1" -ge 6000 ]; then
        echo 10
    elif [ "$1" -ge 2400 ]; then
        echo 5
    else
        echo 0
    fi
}

rebate_on() {
    echo $(($1 * $(rebate_percent "$2") / 100))
}
