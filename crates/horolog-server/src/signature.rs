//! Signatures as in the Standard Webhooks specification, so that its libraries can check them.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ring::hmac;

/// The specification's least.
const SHORTEST_BYTES: usize = 24;

pub struct Secret(hmac::Key);

impl Secret {
    /// Takes base64, with or without the prefix `whsec_`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_end_matches('=');
        let bytes = STANDARD_NO_PAD.decode(text.strip_prefix("whsec_").unwrap_or(text)).ok()?;
        (bytes.len() >= SHORTEST_BYTES).then(|| Self(hmac::Key::new(hmac::HMAC_SHA256, &bytes)))
    }

    /// The value of `webhook-signature`.
    pub fn sign(&self, id: &str, timestamp: i64, body: &[u8]) -> String {
        format!("v1,{}", STANDARD.encode(hmac::sign(&self.0, &content(id, timestamp, body))))
    }

    /// A header may hold several signatures, for a change of secret.
    pub fn verifies(&self, header: &str, id: &str, timestamp: i64, body: &[u8]) -> bool {
        let content = content(id, timestamp, body);
        let mut signatures = header.split(' ').filter_map(|entry| STANDARD.decode(entry.strip_prefix("v1,")?).ok());
        signatures.any(|signature| hmac::verify(&self.0, &content, &signature).is_ok())
    }
}

fn content(id: &str, timestamp: i64, body: &[u8]) -> Vec<u8> {
    [format!("{id}.{timestamp}.").as_bytes(), body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "whsec_YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4";
    /// `printf 'id.1800000000.{}' | openssl dgst -sha256 -hmac abcdefghijklmnopqrstuvwx -binary | base64`
    const SIGNATURE: &str = "v1,OpYiBH4QfLV6frxByBZbv9xlmQiUKmJEMtstnreqbUY=";

    #[test]
    fn a_signature_agrees_with_openssl_and_covers_id_time_and_body() {
        let secret = Secret::parse(SECRET).unwrap();
        assert_eq!(secret.sign("id", 1_800_000_000, b"{}"), SIGNATURE);
        assert!(secret.verifies(&format!("v1,AAAA v2,? {SIGNATURE}"), "id", 1_800_000_000, b"{}"));
        assert!(!secret.verifies(SIGNATURE, "other", 1_800_000_000, b"{}"));
        assert!(!secret.verifies(SIGNATURE, "id", 1_800_000_001, b"{}"));
        assert!(!secret.verifies(SIGNATURE, "id", 1_800_000_000, b"[]"));
    }

    #[test]
    fn a_secret_is_base64_of_at_least_24_bytes() {
        assert!(Secret::parse("YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4\n").is_some());
        assert!(Secret::parse("whsec_YWJj").is_none() && Secret::parse("not base64, however long it may be").is_none());
    }
}
