# shellcheck shell=sh

currency_sign() {
    case $(setting currency) in
        USD) printf '$' ;;
        EUR) printf '€' ;;
        GBP) printf '£' ;;
        *) printf '%s ' "$(setting currency)" ;;
    esac
}
