//! Manifests: definitions as people write them.
