//! How much one transaction takes on.

use std::time::{Duration, Instant};

/// Twice this is still well within the database's timeouts.
const QUICK: Duration = Duration::from_millis(500);

/// The database ends a transaction that takes too long. A batch that is too heavy for a starved node would fail that
/// way at every try and hold up all behind it, so the size falls with each failure and grows back while it is quick.
#[derive(Clone, Copy, Debug)]
pub struct BatchSize {
    current: usize,
    largest: usize,
}

impl BatchSize {
    pub fn up_to(largest: usize) -> Self {
        Self { current: largest, largest }
    }

    pub fn get(self) -> usize {
        self.current
    }

    /// Takes in how many items a transaction handled, or `None` if it failed.
    pub fn note(&mut self, began: Instant, handled: Option<usize>) {
        *self = self.after(began.elapsed(), handled);
    }

    fn after(self, took: Duration, handled: Option<usize>) -> Self {
        let current = match handled {
            None => self.current.div_ceil(4),
            Some(count) if count >= self.current && took < QUICK => (self.current * 2).min(self.largest),
            Some(_) => self.current,
        };
        Self { current, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_falls_to_one_and_only_full_quick_batches_bring_it_back() {
        let fallen = (0..10).fold(BatchSize::up_to(500), |size, _| size.after(QUICK, None));
        assert_eq!(fallen.get(), 1);
        assert_eq!(fallen.after(QUICK, Some(1)).get(), 1);
        assert_eq!(fallen.after(Duration::ZERO, Some(0)).get(), 1);
        let grown = (0..10).fold(fallen, |size, _| size.after(Duration::ZERO, Some(size.get())));
        assert_eq!(grown.get(), 500);
    }
}
