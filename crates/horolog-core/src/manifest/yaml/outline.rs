//! The line of every key and item. It is read only once there is a fault to place.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::Spanned;

#[derive(Default)]
pub enum Outline {
    #[default]
    Scalar,
    List(Vec<Spanned<Outline>>),
    Mapping(Vec<(Spanned<String>, Outline)>),
}

impl Outline {
    /// The line of the longest part of the path that is there.
    pub fn line_of(&self, path: &str) -> Option<u64> {
        self.walk(path).map_while(|line| line).last()
    }

    pub fn has(&self, path: &str) -> bool {
        self.walk(path).all(|line| line.is_some())
    }

    fn walk(&self, path: &str) -> impl Iterator<Item = Option<u64>> {
        let mut node = self;
        path.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(move |step| {
            let (location, child) = match node {
                Self::Scalar => None,
                Self::List(items) => items.get(step.parse::<usize>().ok()?).map(|item| (item.referenced, &item.value)),
                Self::Mapping(entries) => {
                    entries.iter().find(|(key, _)| key.value == step).map(|(key, value)| (key.referenced, value))
                }
            }?;
            node = child;
            Some(location.line())
        })
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Shape)
    }
}

struct Shape;

macro_rules! scalars {
    ($($visit:ident($($type:ty)?)),+) => {$(
        fn $visit<E: Error>(self $(, _: $type)?) -> Result<Outline, E> {
            Ok(Outline::Scalar)
        }
    )+};
}

impl<'de> Visitor<'de> for Shape {
    type Value = Outline;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    scalars!(visit_unit(), visit_bool(bool), visit_str(&str), visit_f64(f64));
    scalars!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Outline, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Outline::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Outline, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Outline::Mapping)
    }
}
