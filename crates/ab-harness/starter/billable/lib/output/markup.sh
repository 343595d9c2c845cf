# shellcheck shell=sh

as_text_node() {
    printf '%s\n' "$1" | sed -e 's/</\&lt;/g' -e 's/>/\&gt;/g' -e 's/&/\&amp;/g'
}

write_html() {
    echo '<table>'
    while IFS='|' read -r day client minutes note; do
        printf '<tr>'
        for cell in "$day" "$client" "$(as_clock "$minutes")" "$note"; do
            printf '<td>%s</td>' "$(as_text_node "$cell")"
        done
        echo '</tr>'
    done
    echo '</table>'
}
