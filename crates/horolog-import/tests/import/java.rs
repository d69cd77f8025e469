//! What `samples/Samples.java` has serialized, and streams that no JVM would write.

use horolog_core::{definition::Definitions, manifest::to_yaml};
use horolog_import::{
    java::JavaError,
    quartz::{calendar, data},
};
use serde_json::{Value, json};

const DATA: &[u8] = include_bytes!("samples/data.ser");
const CALENDARS: &[u8] = include_bytes!("samples/calendars.ser");

fn read(blob: &[u8]) -> Result<(Value, Vec<String>), JavaError> {
    let mut remarks = Vec::new();
    let data = data::read(blob, &mut remarks)?;
    remarks.sort();
    Ok((data.into(), remarks))
}

fn stream(parts: &[&[u8]]) -> Vec<u8> {
    [b"\xAC\xED\x00\x05", &parts.concat()[..]].concat()
}

/// The description of a class without fields, up to its parent.
fn class(name: &str, flags: u8) -> Vec<u8> {
    [&[0x72, 0, name.len() as u8], name.as_bytes(), &[0; 8], &[flags, 0, 0, 0x78]].concat()
}

fn reference(handle: u8) -> [u8; 5] {
    [0x71, 0, 0x7E, 0, handle]
}

#[test]
fn serialized_values_become_json_and_a_foreign_one_costs_only_its_key() {
    let (data, remarks) = read(DATA).unwrap();
    assert_eq!(
        data,
        json!({
            "text": "你好 🎉\0", "nothing": null, "numbers": [3, 9_000_000_000_i64, 0.1, -2.5, 7, true, "x"],
            "money": "-0.050", "when": "1970-01-02T00:00:00.25Z", "day": "FRIDAY",
            "id": "00000000-0000-0001-ffff-ffffffffffff", "nested": {"7": ["a", "b"]}, "array": [1, 2],
            "bean": {"id": 4, "target": "report.send"},
        })
    );
    assert_eq!(
        remarks,
        [
            "a Samples$Task in its data is now a JSON object of its fields",
            r#"the data key "circle" is left out: it is over the limit of 16 levels of nesting"#,
            r#"the data key "foreign" is left out: it holds a java.time.Ser, which only Java can read"#,
        ]
    );
}

#[test]
fn properties_are_unescaped() {
    let text = b"#\r\n#Mon Jan 01 2027\r\na\\=b=\\ x\\#&\\u4F60\\uD83C\\uDF89\\n\\\\=\r\nempty=\r\n";
    assert_eq!(read(text).unwrap().0, json!({"a=b": " x#&你🎉\n\\=", "empty": ""}));
    assert_eq!(read(b"#\na=\\u12"), Err(JavaError::Damaged("a broken escape")));
    assert!(read(br#"{"a": "b=c"}"#).is_err());
}

#[test]
fn a_chain_of_all_six_calendars_comes_apart() {
    let mut remarks = Vec::new();
    let calendars = calendar::read("c", CALENDARS, &"+08:00".parse().unwrap(), &mut remarks).unwrap();
    let manifest = to_yaml(&Definitions { calendars, ..Definitions::default() }).unwrap();
    let found: Value = serde_saphyr::from_str(&manifest).unwrap();
    let part = |key| found["calendars"].as_array().unwrap().iter().map(|one| one[key].clone()).collect::<Value>();
    assert_eq!(
        part("exclude"),
        json!([
            {"cron": "* * 0-5 ? * *"}, {"between": ["02:00", "04:00:30.500"]}, {"dates": ["2027-10-01"]},
            {"annual": ["02-29"]}, {"month_days": [31]}, {"weekdays": ["SAT", "SUN"]},
        ])
    );
    assert_eq!(part("zone"), json!(["-03:30", "+08:00", "+08:00", "+08:00", "+08:00", "+08:00"]));
    assert_eq!((&part("base")[0], &part("name")[1], remarks.len()), (&json!("c.base"), &json!("c.base"), 0));
}

#[test]
fn holidays_give_away_a_wrong_jvm_zone() {
    let mut remarks = Vec::new();
    calendar::read("c", CALENDARS, &"UTC".parse().unwrap(), &mut remarks).unwrap();
    assert_eq!(remarks, ["its days do not start at midnight in UTC; check its `dates`, and --jvm-zone"]);
}

#[test]
fn a_stream_that_is_cut_anywhere_ends_early() {
    for length in 4..DATA.len() {
        assert_eq!(read(&DATA[..length]), Err(JavaError::Truncated), "{length}");
    }
}

#[test]
fn no_length_is_trusted() {
    let array = stream(&[&[0x75], &class("[J", 2), &[0x70, 0x7F, 0xFF, 0xFF, 0xFF]]);
    for blob in [array, stream(&[&[0x7C], &[0x7F; 8]])] {
        assert_eq!(read(&blob), Err(JavaError::Truncated));
    }
    assert!(matches!(read(&stream(&[&vec![0x70; 4 << 20]])), Err(JavaError::Limit { unit: "bytes", .. })));
}

#[test]
fn nesting_and_inheritance_end() {
    let inner = [&[0x75][..], &reference(0), &[0, 0, 0, 1]].concat().repeat(10_000);
    let deep = stream(&[&[0x75], &class("[[", 2), &[0x70, 0, 0, 0, 1], &inner]);
    assert!(matches!(read(&deep), Err(JavaError::Limit { unit: "levels of nesting", .. })));
    let own_parent = stream(&[&[0x73], &class("A", 2), &reference(0)]);
    assert!(matches!(read(&own_parent), Err(JavaError::Damaged(_))));
}

#[test]
fn shared_references_cannot_make_a_vast_value() {
    // The map's one value is eight levels of arrays, each of which holds the next 200 times.
    let mut value = vec![0x70];
    for level in (0..8).rev() {
        let header = if level == 0 { [class("[[", 2), vec![0x70]].concat() } else { reference(3).to_vec() };
        let repeats = if level == 7 { vec![0x70; 199] } else { reference(5 + level).repeat(199) };
        value = [&[0x75][..], &header, &[0, 0, 0, 200], &value, &repeats].concat();
    }
    let map = stream(&[&[0x73], &class("java.util.HashMap", 3), &[0x70, 0x74, 0, 1, b'k'], &value, &[0x78]]);
    let remark = r#"the data key "k" is left out: it is over the limit of 1048576 bytes as JSON"#;
    assert_eq!(read(&map), Ok((json!({}), vec![remark.to_owned()])));
}
