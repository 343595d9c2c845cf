# shellcheck shell=sh

# Time is sold in whole steps.
chargeable() (
    step=$(setting increment)
    echo $((($1 / step + 1) * step))
)
