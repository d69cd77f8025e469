//! Declaring a table, so that its columns are listed once for reading and for writing.

use super::{Piece, Row, Sql};
use crate::Result;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
    /// For each column. The others hold numbers.
    pub holds_text: &'static [bool],
    /// The columns of its primary key.
    pub key: &'static [&'static str],
}

impl Table {
    pub fn place_of(self, column: &str) -> usize {
        self.columns.iter().position(|own| *own == column).expect("it is one of the table's columns")
    }

    pub(super) fn is_text(self, column: &str) -> bool {
        self.holds_text[self.place_of(column)]
    }

    /// For writes that leave those columns as they are.
    pub const fn without_last(self, count: usize) -> Self {
        let kept = self.columns.len() - count;
        Self { columns: self.columns.split_at(kept).0, holds_text: self.holds_text.split_at(kept).0, ..self }
    }
}

/// A struct with a field for each column that is read.
pub(crate) trait TableRow: Sized {
    const TABLE: Table;
    const FIELDS: &'static [&'static str];

    /// From a query that has [`Self::columns`].
    fn read(row: &Row) -> Result<Self>;

    /// For a query in which the table has this alias.
    fn columns(alias: &'static str) -> Piece {
        Piece::Columns { alias, names: Self::FIELDS }
    }

    /// A query up to its `WHERE`, in which the table has the alias `t`.
    fn select() -> Sql {
        sql!("SELECT ? FROM ? t", Self::columns("t"), sql!(Self::TABLE.name))
    }
}

/// Declares a [`TableRow`], with a method `cells` that gives the values to write.
///
/// Some columns follow from the others, and exist only so that queries can find rows. They are never read, and go into a
/// second struct after `lookup`, which `cells` then takes.
macro_rules! table {
    (
        $(#[$doc:meta])*
        $row:ident in $name:literal, key($($key:ident),+) { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)+ }
        $(lookup $lookup:ident { $($(#[$extra_doc:meta])* $extra:ident: $extra_kind:ty,)+ })?
    ) => {
        $(#[$doc])*
        pub(crate) struct $row {
            $($(#[$field_doc])* pub $field: $kind,)+
        }

        $(pub(crate) struct $lookup {
            $($(#[$extra_doc])* pub $extra: $extra_kind,)+
        })?

        impl $row {
            #[allow(dead_code, reason = "a few tables are filled from a query")]
            pub fn cells(self $(, lookup: $lookup)?) -> Vec<$crate::db::Param> {
                vec![$(self.$field.into(),)+ $($(lookup.$extra.into(),)+)?]
            }
        }

        impl $crate::db::TableRow for $row {
            const TABLE: $crate::db::Table = $crate::db::Table {
                name: $name,
                columns: &[$(stringify!($field),)+ $($(stringify!($extra),)+)?],
                holds_text: &[
                    $(<$kind as $crate::db::Column>::IS_TEXT,)+
                    $($(<$extra_kind as $crate::db::Column>::IS_TEXT,)+)?
                ],
                key: &[$(stringify!($key)),+],
            };
            const FIELDS: &'static [&'static str] = &[$(stringify!($field)),+];

            fn read(row: &$crate::db::Row) -> $crate::Result<Self> {
                let mut cursor = row.cursor_at(Self::FIELDS[0])?;
                Ok(Self { $($field: cursor.take(stringify!($field))?,)+ })
            }
        }
    };
}
