# shellcheck shell=sh

# The rate is in hundredths of a percent.
levy_on() (
    basis_points=$(setting tax)
    echo $(($1 * basis_points / 10000))
)
