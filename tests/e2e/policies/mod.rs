//! The keys of a manifest that decide whether, where and how often a slot runs.

mod attempts;
mod overlap;
mod placement;
mod slots;
