# shellcheck shell=sh

delimited_field() {
    case $1 in
        *[,\"]*) printf '"%s"' "$1" ;;
        *) printf '%s' "$1" ;;
    esac
}

write_csv() {
    echo 'date,client,minutes,note'
    while IFS='|' read -r day client minutes note; do
        printf '%s,%s,%s,%s\n' \
            "$day" "$(delimited_field "$client")" "$minutes" "$(delimited_field "$note")"
    done
}
