//! A stored `JobDataMap`: properties text, or Java-serialized.

use horolog_core::definition::Data;

use crate::java::{
    JavaError,
    json::{self, Converter},
    properties, stream,
};

/// A value that JSON cannot hold costs only its own key, with a remark. No remark quotes a value.
pub fn read(blob: &[u8], remarks: &mut Vec<String>) -> Result<Data, JavaError> {
    if blob.is_empty() {
        return Ok(Data::new());
    }
    if !blob.starts_with(stream::MAGIC) {
        return Ok(properties::read(blob)?.into_iter().map(|(key, value)| (key, value.into())).collect());
    }
    let graph = stream::read(blob)?;
    let root = graph.root();
    if root.value == crate::java::graph::Value::Null {
        return Ok(Data::new());
    }
    let entries = json::entries(root).or_else(|| json::entries(root.field("map")?));
    let mut converter = Converter::default();
    let mut data = Data::new();
    for (key, value) in entries.ok_or(JavaError::Damaged("no map of data"))? {
        let key = converter.key(key, 0)?;
        match converter.convert(value) {
            Ok(value) => drop(data.insert(key, value)),
            Err(error) => remarks.push(format!("the data key {key:?} is left out: {error}")),
        }
    }
    let flattened = converter.flattened.iter();
    remarks.extend(flattened.map(|class| format!("a {class:.100} in its data is now a JSON object of its fields")));
    Ok(data)
}
