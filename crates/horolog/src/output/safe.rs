//! Keeps other people's text from moving the cursor, retitling the window or reordering a line.

use std::fmt::Write;

/// For a cell or a sentence.
pub fn line(text: &str) -> String {
    escape(text, &[], |out, letter| out.extend(letter.escape_default()))
}

/// For text that has lines of its own.
pub fn text(text: &str) -> String {
    escape(text, &['\n', '\t'], |out, letter| out.extend(letter.escape_default()))
}

/// For compact JSON, whose meaning stays the same.
pub fn json(text: &str) -> String {
    escape(text, &[], |out, letter| _ = write!(out, "\\u{:04x}", u32::from(letter)))
}

fn escape(text: &str, kept: &[char], spell: impl Fn(&mut String, char)) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        let reorders = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || letter.is_control() && !kept.contains(&letter) {
            spell(&mut out, letter);
        } else {
            out.push(letter);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    const HOSTILE: &str = "a\u{1b}[2J\u{9b}\r\n\u{202e}订🎉";

    #[test]
    fn controls_are_spelt_out_and_other_scripts_stay() {
        assert_eq!(super::line(HOSTILE), r"a\u{1b}[2J\u{9b}\r\n\u{202e}订🎉");
        assert_eq!(super::text(HOSTILE), "a\\u{1b}[2J\\u{9b}\\r\n\\u{202e}订🎉");
    }

    #[test]
    fn json_keeps_its_meaning() {
        let json = super::json(&serde_json::to_string(HOSTILE).unwrap());
        assert_eq!(json, r#""a\u001b[2J\u009b\r\n\u202e订🎉""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }
}
