# shellcheck shell=sh

dispatch() {
    [ $# -gt 0 ] || set -- help
    verb=$1
    shift
    case $verb in
        add | list | invoice | export | help) "command_$verb" "$@" ;;
        -h | --help) command_help ;;
        *) misuse "there is no command '$verb'" ;;
    esac
}
