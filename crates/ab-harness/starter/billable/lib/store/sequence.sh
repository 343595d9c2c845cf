# shellcheck shell=sh

take_serial() (
    last=$(cat "$(data_file serial)" 2>/dev/null)
    echo $((${last:-0} + 1)) | tee "$(data_file serial)"
)

next_reference() {
    printf '%s-%03d\n' "$(setting prefix)" "$(take_serial)"
}
