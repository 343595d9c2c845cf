use serde_json::json;

use super::*;

#[test]
fn documents_give_up_their_secrets_and_nothing_else() {
    let mut secrets = Secrets::default();
    secrets.add_document(&json!({
        "one": {"type": "oauth-kind", "access": "access-value", "refresh": "refresh-value"},
        "two": {"apiKey": "$SOME_VARIABLE", "headers": {"Authorization": "Bearer bearer-value"}},
        "baseUrl": "https://me:url-value@example.test/v1",
        "MAX_TOKEN": "100000000",
        "SSH_KEY": "/home/me/.ssh/id",
        "local": {"apiKey": "ollama"},
    }));
    let found: Vec<_> = secrets.0.into_iter().collect();
    assert_eq!(found, ["access-value", "bearer-value", "refresh-value", "url-value"]);
}

#[test]
fn a_comment_after_a_value_in_a_file_of_variables_does_not_hide_it() {
    let mut secrets = Secrets::default();
    secrets.add_variables_file("A_KEY=sk-first-1234 # staging\nexport B=\"sk-second-99\" # old\n");
    assert_eq!(secrets.redactor().text("sk-first-1234 sk-second-99"), "[redacted] [redacted]");
}

#[test]
fn a_passed_value_is_a_secret_whatever_its_name_unless_it_is_plainly_harmless() {
    let masked = |name, value| {
        let mut secrets = Secrets::default();
        secrets.add_passed(name, value);
        secrets.redactor().text(&format!("{value} | two-of-a-kind")).into_owned()
    };
    for (name, value) in [("DB_PASS", "swordfish"), ("HASH", "$2b$10$abcdef"), ("X", ".q7Zr0aaa")] {
        assert!(masked(name, value).starts_with("[redacted]"), "{value}");
    }
    assert_eq!(masked("GH_PAT", "a.b/c+d=="), "[redacted] | two-of-a-kind");
    assert_eq!(masked("HEADERS", "X-A: one\nX-B: Basic two-of-a-kind"), "[redacted] | [redacted]");
    assert_eq!(masked("DATABASE", "db://me:two-of-a-kind@place"), "[redacted] | [redacted]");
    assert_eq!(
        masked("URL", "https://a.test/v1?sig=two-of-a-kind"),
        "https://a.test/v1?sig=[redacted] | [redacted]"
    );
    for (name, value) in [
        ("NODE_ENV", "production"),
        ("LIMIT", "100000000"),
        ("PATH", "/usr/bin:/nowhere/bin"),
        ("LC_ALL", "en_GB.UTF-8"),
        ("BASE", "http://127.0.0.1:4000/v1"),
        ("FAST_MODEL", "small-4-5"),
        ("TOOL", "read_file"),
    ] {
        assert!(!masked(name, value).contains("redacted"), "{value}");
    }
}

#[test]
fn commands_and_settings_give_up_keys_and_keep_names() {
    let mut secrets = Secrets::default();
    let command = "mcp-server-files --api-key lower-case-key --x=ab12cd34ef56 https://a.test/k/0a1b2c3d4e5f/mcp";
    secrets.add_command(&command.split(' ').map(Into::into).collect::<Vec<_>>());
    let settings = json!({"p": {"api": "some-long-api-name", "headers": {"X-Team": "team-value"}}});
    secrets.add_settings("", settings.as_object().unwrap());
    assert_eq!(
        Vec::from_iter(secrets.0),
        ["0a1b2c3d4e5f", "ab12cd34ef56", "lower-case-key", "team-value"]
    );
}
