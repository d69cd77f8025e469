//! The part of an attempt's log that has not yet been cut into chunks.

const CHUNK_BYTES: usize = 64 << 10;
/// One more than a node keeps, so that it marks the cut.
const MOST_BYTES: usize = (1 << 20) + 1;

#[derive(Default)]
pub(super) struct Log {
    unsent: String,
    taken: usize,
    closed: bool,
}

impl Log {
    /// Returns whether this gave an empty log something to send.
    pub fn write(&mut self, text: &str) -> bool {
        let room = if self.closed { 0 } else { MOST_BYTES.saturating_sub(self.taken + self.unsent.len()) };
        let was_empty = self.unsent.is_empty();
        self.unsent.push_str(&text[..text.ceil_char_boundary(room)]);
        was_empty && !self.unsent.is_empty()
    }

    /// Ignores what tasks that outlive their handler write.
    pub fn close(&mut self) {
        self.closed = true;
    }

    /// The next chunk, with its offset.
    pub fn take(&mut self) -> Option<(u64, String)> {
        let length = self.unsent.floor_char_boundary(CHUNK_BYTES);
        let chunk = (length > 0).then(|| (self.taken as u64, self.unsent.drain(..length).collect()))?;
        self.taken += length;
        if self.unsent.is_empty() {
            self.unsent = String::new();
        }
        Some(chunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_log_comes_in_adjoining_chunks_that_end_just_past_the_limit() {
        let mut log = Log::default();
        let line = "界".repeat(100_000);
        assert!(log.write(&line));
        assert!((0..10).all(|_| !log.write(&line)));

        let mut end = 0;
        while let Some((offset, text)) = log.take() {
            assert!(offset == end && text.len() <= CHUNK_BYTES);
            end += text.len() as u64;
        }
        assert_eq!(end, (1 << 20) + 2);
        assert!(!log.write("more"));
    }
}
