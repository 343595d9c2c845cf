# shellcheck shell=sh

command_export() {
    case $(lower "${1:-}") in
        csv) all_entries | write_csv ;;
        html) all_entries | write_html ;;
        *) misuse 'export needs a format: csv or html' ;;
    esac
}
