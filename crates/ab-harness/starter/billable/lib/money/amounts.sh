# shellcheck shell=sh

# All amounts are whole cents.
charge_for() {
    echo $(($1 * $2 / 60))
}

as_money() {
    printf '%s%d.%02d\n' "$(currency_sign)" $(($1 / 100)) $(($1 % 100))
}
