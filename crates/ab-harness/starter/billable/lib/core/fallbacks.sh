# shellcheck shell=sh

fallback() {
    case $1 in
        currency) echo USD ;;
        rate) echo 6000 ;;
        increment) echo 15 ;;
        tax) echo 0 ;;
        terms) echo 14 ;;
        reminder) echo 14 ;;
        prefix) echo INV ;;
    esac
}
