//! The result object that a command writes to its file, or a web application replies with.

use std::collections::BTreeMap;

use horolog_client::{Failure, Outcome};
use horolog_schedule::Length;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// Room for the largest state, indented.
pub const MAX_BYTES: usize = 256 << 10;
const KEYS: [&str; 5] = ["state", "message", "next_in", "error", "retry"];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    #[serde(deserialize_with = "even_null")]
    state: Option<Box<RawValue>>,
    message: Option<String>,
    next_in: Option<Length>,
    error: Option<String>,
    retry: Option<bool>,
}

/// `"state": null` clears the state, whereas leaving it out keeps it.
fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(deserializer).map(Some)
}

impl Reply {
    /// An empty file is no result. An unknown key is refused, since a misspelt `state` would quietly lose a cursor.
    pub fn from_file(bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes)?;
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let keys: BTreeMap<String, IgnoredAny> = parse(&text)?;
        match keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
            Some(key) => Err(format!("has the unknown key {key:?}; use {}", KEYS.join(", "))),
            None => parse(&text),
        }
    }

    /// An application may reply with anything: only a JSON object is a result, and its other keys are its own business.
    pub fn from_body(bytes: &[u8]) -> Result<Self, String> {
        let is_object = encoding_rs::UTF_8.decode(bytes).0.trim_start().starts_with('{');
        if is_object { parse(&decode(bytes)?) } else { Ok(Self::default()) }
    }

    /// `fault` is what went wrong apart from the result, such as an exit status.
    pub fn conclude(self, fault: Option<String>) -> Result<Outcome, Failure> {
        let message = self.message.unwrap_or_default();
        let next_in = self.next_in.map(Length::to_std);
        if let Some(error) = self.error.filter(|error| !error.is_empty()).or(fault) {
            let failure = next_in.into_iter().fold(Failure::new(error).message(message), Failure::next_in);
            return Err(if self.retry == Some(false) { failure.no_retry() } else { failure });
        }
        let outcome = self.state.into_iter().fold(Outcome::new().message(message), Outcome::state);
        Ok(next_in.into_iter().fold(outcome, Outcome::next_in))
    }
}

/// A result that cannot be read fails even work that succeeded, and for good: a retry would only repeat that work.
pub fn conclude(what: &str, reply: Result<Reply, String>, fault: Option<String>) -> Result<Outcome, Failure> {
    match (reply, fault) {
        (Ok(reply), fault) => reply.conclude(fault),
        (Err(_), Some(fault)) => Err(Failure::new(fault)),
        (Err(flaw), None) => Err(Failure::new(format!("{what} {flaw}")).no_retry()),
    }
}

fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("is over the limit of {MAX_BYTES} bytes; keep a reference to the data instead"));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err("is not valid text; write it as UTF-8".into()),
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        format!(r#"is not a result ({error}); write one like {{"state": {{"cursor": 42}}, "next_in": "5s"}}"#)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state_in(bytes: &[u8]) -> Option<String> {
        Reply::from_file(bytes).unwrap().state.map(|state| state.get().to_owned())
    }

    #[test]
    fn state_is_kept_digit_for_digit_and_null_differs_from_absent() {
        assert_eq!(state_in(br#"{"state": 123456789012345678901.10}"#).unwrap(), "123456789012345678901.10");
        assert_eq!(state_in(b"\xEF\xBB\xBF{\"state\": null}\r\n").unwrap(), "null");
        assert_eq!((state_in(b"{}"), state_in(b"\n")), (None, None));
    }

    #[test]
    fn a_faulty_result_file_is_refused_with_its_cause() {
        for (bytes, cause) in [
            (&br#"{"stat": 1}"#[..], r#"unknown key "stat""#),
            (br#"{"next_in": "5"}"#, "unit"),
            (br#"{"state": 1}{"state": 2}"#, "trailing characters"),
            (b"[1]", "is not a result"),
            (b"{\"message\": \"\xE9\"}", "UTF-8"),
            (&[b' '; MAX_BYTES + 1], "over the limit"),
        ] {
            let refusal = Reply::from_file(bytes).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }

    #[test]
    fn a_web_reply_need_not_be_a_result_but_cannot_be_half_of_one() {
        for body in ["", "OK", "<html>", "[1]", r#"{"ok": true, "error": null}"#] {
            assert!(conclude("the reply", Reply::from_body(body.as_bytes()), None).is_ok(), "{body}");
        }
        assert!(conclude("the reply", Reply::from_body(br#"{"state": {"cur"#), None).is_err());
    }
}
