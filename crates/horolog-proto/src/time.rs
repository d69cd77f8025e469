//! Between protobuf's instants and jiff's.

use jiff::Timestamp;

/// The message for an instant.
pub fn to_proto(instant: Timestamp) -> prost_types::Timestamp {
    let mut message = prost_types::Timestamp { seconds: instant.as_second(), nanos: instant.subsec_nanosecond() };
    message.normalize();
    message
}

/// The instant in a message, unless it is out of range.
pub fn from_proto(message: prost_types::Timestamp) -> Option<Timestamp> {
    Timestamp::new(message.seconds, message.nanos).ok()
}
