use jiff::Timestamp;

use crate::Length;
use crate::clock::floor_millis;

/// How long after its time a slot starts: up to `jitter`, and always short of `next_slot`.
///
/// Every node must reach the same answer, also during an upgrade, so the hash is spelled out here and never changes.
pub fn jitter_offset(seed: u64, slot: Timestamp, jitter: Length, next_slot: Option<Timestamp>) -> Length {
    let slot = floor_millis(slot);
    let room = next_slot.map_or(Length::MAX, |next| Length::from_millis(floor_millis(next) - slot - 1));
    let choices = jitter.min(room).as_millis().cast_unsigned() + 1;
    Length::from_millis((mix(mix(seed) ^ slot.cast_unsigned()) % choices).cast_signed())
}

/// One step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
