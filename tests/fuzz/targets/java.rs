//! No stored job data or calendar makes a reader panic, hang or fill the memory.
#![no_main]

use horolog_import::quartz::{calendar, data};
use horolog_schedule::Zone;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = data::read(bytes, &mut Vec::new());
    let _ = calendar::read("fuzzed", bytes, &Zone::default(), &mut Vec::new());
});
