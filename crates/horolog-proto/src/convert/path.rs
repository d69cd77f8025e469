//! Field paths, as a manifest writes them and as the messages do.

/// A manifest's key and the message's field, where the two differ.
type Renames = &'static [(&'static str, &'static str)];

const JOB: Renames = &[
    ("class", "handler.class_name"),
    ("method", "handler.method"),
    ("data", "data_json"),
    ("initial_state", "initial_state_json"),
];
const TRIGGER: Renames = &[
    ("class", "overrides.class_name"),
    ("method", "overrides.method"),
    ("args", "overrides.args"),
    ("data", "overrides.data_json"),
];
const HANDLER_OR_OVERRIDES: Renames = &[("class", "class_name"), ("data", "data_json")];
const DAILY: Renames = &[("from", "from_time"), ("to", "to_time")];

/// `jobs[0].class` becomes `jobs[0].handler.class_name`. The path may also start at `job`, `trigger` or `overrides`.
pub fn proto_path(manifest_path: &str) -> String {
    rename(manifest_path, |&(key, field)| (key, field))
}

/// The inverse of [`proto_path`].
pub fn manifest_path(proto_path: &str) -> String {
    rename(proto_path, |&(key, field)| (field, key))
}

fn rename(path: &str, direction: fn(&(&'static str, &'static str)) -> (&'static str, &'static str)) -> String {
    let mut start = 0;
    // From the left, so that a trigger's `overrides.data_json` is taken as a whole.
    for segment in path.split_inclusive('.') {
        start += segment.len();
        let (holder, rest) = path.split_at(start);
        let renames = match segment.split(['[', '.']).next() {
            Some("job" | "jobs") => JOB,
            Some("trigger" | "triggers") => TRIGGER,
            Some("handler" | "handlers" | "overrides") => HANDLER_OR_OVERRIDES,
            Some("daily") => DAILY,
            _ => &[],
        };
        if let Some((_, renamed)) = renames.iter().map(direction).find(|(name, _)| *name == rest) {
            return format!("{holder}{renamed}");
        }
    }
    path.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_translate_both_ways() {
        for (manifest, proto) in [
            ("jobs[0].class", "jobs[0].handler.class_name"),
            ("job.method", "job.handler.method"),
            ("jobs[0].args", "jobs[0].args"),
            ("jobs[12].initial_state", "jobs[12].initial_state_json"),
            ("jobs[3].triggers[0].data", "jobs[3].triggers[0].overrides.data_json"),
            ("trigger.args", "trigger.overrides.args"),
            ("triggers[1].daily.from", "triggers[1].daily.from_time"),
            ("overrides.class", "overrides.class_name"),
            ("jobs[3].triggers[0].cron", "jobs[3].triggers[0].cron"),
            ("job", "job"),
            ("", ""),
        ] {
            assert_eq!((proto_path(manifest).as_str(), manifest_path(proto).as_str()), (proto, manifest));
        }
    }
}
