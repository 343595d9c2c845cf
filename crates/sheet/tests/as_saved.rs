//! Tables as people save them give the clean table's figures, or an error that names the cause.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheet::{Error, Sheet};

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<(String, Option<f64>)>, Error> {
    let sheet = Sheet::read("t.csv", bytes.as_ref(), &["name", "wall_ms"])?;
    sheet.rows().map(|row| Ok((row.required("name")?.to_owned(), row.number("wall_ms")?))).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let clean = "name,wall_ms\né,1204.5\nb,2310\nc,\n";
    let utf16 =
        [0xfeff].into_iter().chain(clean.replace(',', "\t").encode_utf16().collect::<Vec<_>>());
    let texts = [
        clean,
        "\u{feff}name,wall_ms\r\né,1204.5\r\nb,2310\r\nc,\r\n",
        "name,wall_ms\ré,1204.5\rb,2310\rc",
        "sep=;\nname;wall_ms\né;1204,5\nb;2310\nc;\n",
        "sep=:\nname:wall_ms\né:1204.5\nb:2310\nc:\n",
        "Timings, by name\n,\n Name , Wall MS ,\né,\"1,204.5\",\n\n,,\nb,\"2,310\",\nc,,\n",
        "wallMs;note;NAME\n1.204,5;\"two\nlines\";é\n2.310;;b\n;;c\n",
        "name\twall-ms\né\t1\u{a0}204,5\nb\t2,31E+03\nc\t\n",
        "name,wall_ms\né,$1204.50\nname,wall_ms\nb,2'310\nc,\n",
    ];
    let files = texts.map(|text| text.as_bytes().to_vec()).into_iter();
    for file in files.chain([utf16.flat_map(u16::to_le_bytes).collect()]) {
        let expected =
            [("é".to_owned(), Some(1204.5)), ("b".into(), Some(2310.0)), ("c".into(), None)];
        assert_eq!(read(&file).unwrap(), expected, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn an_ambiguous_number_follows_its_column_and_then_its_file() {
    let first = |text: &str| read(text).unwrap()[0].1;
    assert_eq!(first("name;wall_ms;cost\na;1.234;0,5\n"), Some(1234.0));
    assert_eq!(first("name;wall_ms;cost\na;1.234;0.5\n"), Some(1.234));
    assert_eq!(first("name;wall_ms;cost\na;1.234;0,5\nb;2.5;1\n"), Some(1.234));
    assert_eq!(first("name,wall_ms\na,1.234\n"), Some(1.234));
}

#[test]
fn errors_name_the_line_the_value_and_the_fix() {
    let cases: [(&[u8], &str); 11] = [
        (b"name;wall_ms\na;12,000\n", "could mean 12 or 12000; write it as 12 or as 12000"),
        (
            b"name;wall_ms\r\n\r\na;1,234\r\n",
            "t.csv:3: wall_ms is \"1,234\", which could mean 1.234 or 1234; write it as 1.2340 or as 1234",
        ),
        (
            b"name,wall_ms\n\"a\nb\",1\n\nc,fast\n",
            "t.csv:5: wall_ms is \"fast\", which is no number",
        ),
        (b"name,wall_ms\na,NaN\n", "is no number"),
        (b"name,wall_ms\na,1e999\n", "is no number"),
        (b"name,wall_ms\na,1,5\n", "t.csv:2: the row has 3 cells and the header 2"),
        (b"name,wall_ms,note\na,1,\"oops\nb,2,\n", "t.csv:2: a quote opens here"),
        (b"name,wall_ms\n,1\n", "t.csv:2: name is empty"),
        (b"name,wall_ms,Wall ms\n", "t.csv:1: two columns are named `Wall ms`"),
        (
            b"name;wall\na;1\n",
            "t.csv has no column named wall_ms: its header must name name, wall_ms",
        ),
        (b"name,wall_ms\n\xe9,1\n", "t.csv is not UTF-8 text"),
    ];
    for (file, expected) in cases {
        let message = read(file).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_name_spelt_two_ways_is_an_error() {
    let check = |other: &str| {
        let text = format!("name\ncafé au lait\nc\nc++\n{other}\n");
        Sheet::read("t.csv", text.as_bytes(), &["name"])?.check_spellings("name")
    };
    assert!(check("café au lait").is_ok());
    for other in ["Café au lait", "cafe\u{301} au lait", "café  au lait."] {
        let message = check(other).unwrap_err().to_string();
        assert!(message.starts_with("t.csv:5: ") && message.contains("of line 2"), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_body_gives_finite_figures_or_a_line(body in "[0-9a,;.\"eé%$ \t\r\n-]{0,60}") {
        match read(format!("name,wall_ms\n{body}")) {
            Ok(rows) => prop_assert!(rows.iter().filter_map(|row| row.1).all(f64::is_finite)),
            Err(error) => prop_assert!(matches!(error, Error::Row { line: 2.., .. }), "{}", error),
        }
    }

    #[test]
    fn the_advice_for_an_ambiguous_number_gives_its_two_readings(
        sign in "-?", whole in 1..1000u32, mark in "[.,]", digits in "[05]{3}|[0-9]{3}", unit in "%?",
    ) {
        let file = |cell: &str| read(format!("name;wall_ms\na;{cell}\n"));
        let message = file(&format!("{sign}{whole}{mark}{digits}{unit}")).unwrap_err().to_string();
        let (_, advice) = message.split_once("write it as ").unwrap();
        let advised: Vec<_> = advice.split(" or as ").map(|cell| file(cell).unwrap()[0].1).collect();
        let meant = [format!("{sign}{whole}.{digits}0{unit}"), format!("{sign}{whole}{digits}{unit}")];
        prop_assert_eq!(advised, meant.map(|cell| file(&cell).unwrap()[0].1));
    }

    #[test]
    fn what_a_program_writes_is_read_back_exactly(value in -1e9..1e9f64, decimals in 0..8usize) {
        let text = format!("{value:.decimals$}");
        prop_assert_eq!(read(format!("name,wall_ms\na,{text}")).unwrap()[0].1, text.parse().ok());
    }
}
