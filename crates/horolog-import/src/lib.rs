//! Reads other schedulers' jobs and triggers as Horolog definitions.
