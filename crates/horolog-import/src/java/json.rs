//! Java's common values as JSON.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json};

use super::{
    JavaError,
    graph::{Node, Value, View},
    within,
};

/// Well within what a manifest may nest. It also ends cycles.
const MAX_DEPTH: usize = 16;
/// Shared references can make a small stream stand for a vast value.
const MAX_OUTPUT: usize = 1 << 20;

const MAPS: [&str; 4] =
    ["java.util.HashMap", "java.util.TreeMap", "java.util.Hashtable", "java.util.concurrent.ConcurrentHashMap"];
/// Each with the number of objects that it writes before its elements.
const COLLECTIONS: [(&str, usize); 5] = [
    ("java.util.ArrayList", 0),
    ("java.util.LinkedList", 0),
    ("java.util.ArrayDeque", 0),
    ("java.util.HashSet", 0),
    ("java.util.TreeSet", 1),
];
/// Each with the field that has what it wraps.
const WRAPPERS: [(&str, &str); 15] = [
    ("java.lang.Boolean", "value"),
    ("java.lang.Byte", "value"),
    ("java.lang.Character", "value"),
    ("java.lang.Double", "value"),
    ("java.lang.Float", "value"),
    ("java.lang.Integer", "value"),
    ("java.lang.Long", "value"),
    ("java.lang.Short", "value"),
    ("java.util.concurrent.atomic.AtomicInteger", "value"),
    ("java.util.concurrent.atomic.AtomicLong", "value"),
    ("java.util.Arrays$ArrayList", "a"),
    ("java.util.Collections$UnmodifiableCollection", "c"),
    ("java.util.Collections$UnmodifiableMap", "m"),
    ("java.util.Collections$SynchronizedMap", "m"),
    ("org.quartz.utils.DirtyFlagMap", "map"),
];

/// The keys and values of a map.
pub fn entries(view: View<'_>) -> Option<Vec<(View<'_>, View<'_>)>> {
    let objects = MAPS.iter().find_map(|class| view.written_by(class))?;
    let pairs = objects.chunks_exact(2).map(|pair| (pair[0], pair[1]));
    // `ConcurrentHashMap` ends with a pair of nulls.
    Some(pairs.filter(|(key, value)| key.value != Value::Null || value.value != Value::Null).collect())
}

pub fn elements(view: View<'_>) -> Option<Vec<View<'_>>> {
    let written = |&(class, skipped): &(&str, usize)| Some(view.written_by(class)?.into_iter().skip(skipped).collect());
    view.array().or_else(|| COLLECTIONS.iter().find_map(written))
}

/// Converts the values of one stream, within one budget.
#[derive(Default)]
pub struct Converter<'a> {
    spent: usize,
    /// The application's own classes whose objects became plain maps of their fields.
    pub flattened: BTreeSet<&'a str>,
}

impl<'a> Converter<'a> {
    pub fn convert(&mut self, view: View<'a>) -> Result<Json, JavaError> {
        self.value(view, 0)
    }

    /// A key of a JSON object.
    pub fn key(&mut self, view: View<'a>, depth: usize) -> Result<String, JavaError> {
        match self.value(view, depth)? {
            Json::String(text) => Ok(text),
            Json::Array(_) | Json::Object(_) => Err(JavaError::Foreign("map with compound keys".to_owned())),
            other => Ok(other.to_string()),
        }
    }

    fn spend(&mut self, amount: usize) -> Result<(), JavaError> {
        self.spent += amount;
        within(self.spent, MAX_OUTPUT, "bytes as JSON")
    }

    fn value(&mut self, view: View<'a>, depth: usize) -> Result<Json, JavaError> {
        within(depth, MAX_DEPTH, "levels of nesting")?;
        self.spend(1 + size(view))?;
        let number = |text: String| serde_json::from_str(&text).unwrap_or(Json::String(text));
        Ok(match (view.value, view.node()) {
            (Value::Null, _) => Json::Null,
            (Value::Boolean(truth), _) => truth.into(),
            (Value::Integer(number), _) => number.into(),
            // Through text, or 0.1f would be 0.10000000149. JSON has no number for NaN, which stays text.
            (Value::Float(float), _) => number(format!("{float:?}")),
            (Value::Double(double), _) if double.is_finite() => double.into(),
            (Value::Double(double), _) => double.to_string().into(),
            (Value::Char(unit), _) => String::from_utf16_lossy(&[unit]).into(),
            (_, Some(Node::Text(text))) => text.as_str().into(),
            (_, Some(&Node::Constant(name))) => self.value(view.at(name), depth + 1)?,
            (_, Some(Node::Array(_) | Node::Object(_))) => self.compound(view, depth + 1)?,
            _ => return Err(JavaError::Foreign("java.lang.Class".to_owned())),
        })
    }

    fn compound(&mut self, view: View<'a>, depth: usize) -> Result<Json, JavaError> {
        if let Some(elements) = elements(view) {
            return elements.into_iter().map(|element| self.value(element, depth)).collect();
        }
        if let Some(entries) = entries(view) {
            let entry = |(key, value)| Ok((self.key(key, depth)?, self.value(value, depth)?));
            return entries.into_iter().map(entry).collect();
        }
        if let Some(wrapped) =
            WRAPPERS.iter().find_map(|(class, field)| view.part(class).and_then(|_| view.field(field)))
        {
            return self.value(wrapped, depth);
        }
        if let Some(text) = view.instant().map(|instant| instant.to_string()).or_else(|| exact_text(view)) {
            return Ok(text.into());
        }
        let class = view.class_name().unwrap_or_default();
        let is_plain = view.parts().iter().all(|part| part.objects.is_empty() && part.bytes.is_empty());
        if !is_plain || class.starts_with("java.") {
            return Err(JavaError::Foreign(class.chars().take(100).collect()));
        }
        let mut fields = Map::new();
        for (name, field) in view.fields() {
            self.spend(name.len())?;
            fields.insert(name.to_owned(), self.value(field, depth)?);
        }
        self.flattened.insert(class);
        Ok(fields.into())
    }
}

/// What looking into a value costs, whether or not that succeeds.
fn size(view: View<'_>) -> usize {
    match view.node() {
        Some(Node::Text(text)) => text.len(),
        Some(Node::Array(values)) => values.len(),
        _ => view.parts().iter().map(|part| 1 + part.fields.len() + part.objects.len()).sum(),
    }
}

/// For the values that a JSON number would round.
fn exact_text(view: View<'_>) -> Option<String> {
    match view.class_name()? {
        "java.util.UUID" => {
            let half = |name| Some(view.field(name)?.integer()?.cast_unsigned());
            Some(uuid::Uuid::from_u64_pair(half("mostSigBits")?, half("leastSigBits")?).to_string())
        }
        "java.math.BigInteger" => decimal(view, 0),
        "java.math.BigDecimal" => decimal(view.field("intVal")?, view.field("scale")?.integer()?),
        _ => None,
    }
}

fn decimal(integer: View<'_>, scale: i64) -> Option<String> {
    let magnitude = integer.field("magnitude").filter(|&bytes| size(bytes) <= 16 && size(integer) <= 16)?.array()?;
    let magnitude = magnitude.iter().try_fold(0_u128, |sum, byte| Some(sum << 8 | (byte.integer()? & 0xFF) as u128))?;
    let sign = if integer.field("signum")?.integer()? < 0 { "-" } else { "" };
    Some(match usize::try_from(scale) {
        Ok(0) => format!("{sign}{magnitude}"),
        Ok(places @ ..=40) => {
            let digits = format!("{magnitude:0>width$}", width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            format!("{sign}{whole}.{fraction}")
        }
        _ => format!("{sign}{magnitude}E{}", scale.checked_neg()?),
    })
}
