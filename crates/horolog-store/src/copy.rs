//! Copying a stopped installation into another database, of any kind.
//!
//! Rows travel as they are stored, so even one that no node can read arrives. The source is read as one snapshot, and the
//! target is written, read back and compared in one transaction.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;

use crate::{
    Error, Location, Result, Store,
    db::{BatchSize, Mode, Param, Piece, Purpose, Row, Run, Table, Tx, compare_in_order},
    tables::ALL_TABLES,
};

const PAGE_ROWS: usize = 2_000;
const PAGE_BYTES: usize = 4 << 20;

/// How far a copy has come.
#[derive(Clone, Copy, Debug)]
pub struct CopyProgress {
    pub is_verifying: bool,
    pub table: &'static str,
    /// Of this table, so far.
    pub rows: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Copied {
    pub jobs: u64,
    pub rows: u64,
}

/// It does not depend on the rows' order, which for text is the database's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Fingerprint {
    rows: u64,
    sum: u64,
}

impl Fingerprint {
    fn add(&mut self, rows: &[Vec<Param>]) {
        for row in rows {
            let mut hasher = DefaultHasher::new();
            row.hash(&mut hasher);
            self.rows += 1;
            self.sum = self.sum.wrapping_add(hasher.finish());
        }
    }
}

/// Reads a table in the order of its primary key.
struct Pages {
    table: Table,
    /// The key of the last row that it has given.
    after: Option<Vec<Param>>,
    limit: usize,
}

impl Pages {
    fn of(table: Table) -> Self {
        Self { table, after: None, limit: PAGE_ROWS }
    }

    async fn next(&mut self, tx: &mut Tx) -> Result<Option<Vec<Vec<Param>>>> {
        let Table { name, columns, key, .. } = self.table;
        let named = |names| Piece::Columns { alias: "t", names };
        let rest = self.after.take().map_or(sql!("true"), |after| compare_in_order(key, ">", after));
        let page = "SELECT ? FROM ? t WHERE ? ORDER BY ? LIMIT ?";
        let page = sql!(page, named(columns), sql!(name), rest, named(key), self.limit);

        let (mut rows, mut bytes) = (Vec::new(), 0);
        let keep = |row: Row| {
            if bytes < PAGE_BYTES {
                let cells = row.cells_of(self.table)?;
                bytes += cells.iter().map(Param::size).sum::<usize>();
                rows.push(cells);
            }
            Ok(())
        };
        tx.each_row(page, keep).await?;
        let Some(last) = rows.last() else { return Ok(None) };

        self.after = Some(key.iter().map(|own| last[self.table.place_of(own)].clone()).collect());
        // Rows beyond the page's bytes are read in vain, so large ones are asked for a few at a time.
        self.limit = (2 * rows.len()).min(PAGE_ROWS);
        Ok(Some(rows))
    }
}

/// Says which of the two databases, and which table, a failure is about.
fn in_the(place: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| Error::Setup(format!("the {place}: {error}"))
}

impl Store {
    /// No error repeats a URL. The target may be left with empty tables, and with nothing else.
    pub async fn copy(from: &str, to: &str, report: impl FnMut(CopyProgress) + Send) -> Result<Copied> {
        require_empty(to).await.map_err(in_the("target"))?;
        let source = Self::open_for(Purpose::Reading, from, None).await.map_err(in_the("source"))?;
        let copied = async {
            let last_seen = source.check_as_source().await.map_err(in_the("source"))?;
            let target = Self::open_for(Purpose::Filling, to, None).await.map_err(in_the("target"))?;
            let copied = source.copy_into(&target, last_seen, report).await;
            target.close().await;
            copied
        };
        let copied = copied.await;
        source.close().await;
        copied
    }

    /// Returns when a node was last seen.
    async fn check_as_source(&self) -> Result<Option<Timestamp>> {
        let version = sql!("SELECT max(version) AS version FROM horolog_migrations");
        let version: Option<i64> = match self.once(Mode::Read, version).await {
            Err(Error::Unexpected(_)) => None,
            rows => rows?.first().map_or(Ok(None), |row| row.get("version"))?,
        };
        let refusal = match version.map(|version| version.cmp(&self.dialect().latest_migration())) {
            None => "it has no tables of Horolog's; give the URL that its nodes had",
            Some(std::cmp::Ordering::Less) => {
                "its tables are of an earlier version; start a node of this version on it, and stop that again"
            }
            Some(std::cmp::Ordering::Greater) => "its tables are of a later version; copy it with that version",
            Some(std::cmp::Ordering::Equal) => return transact!(self, Mode::Read, |tx| tx.require_stopped()),
        };
        Err(Error::Setup(refusal.to_owned()))
    }

    async fn copy_into(
        &self,
        target: &Self,
        last_seen: Option<Timestamp>,
        mut report: impl FnMut(CopyProgress) + Send,
    ) -> Result<Copied> {
        let whole = BatchSize::undivided();
        let run = Run::new(target, Mode::Copy, &whole);
        // After a failure it is dropped, which rolls it back.
        let mut writer = run.next_try();
        writer.begin().await.map_err(in_the("target"))?;
        let snapshot = Run::new(self, Mode::Read, &whole);
        let mut reader = snapshot.next_try();
        let written = write_tables(&mut reader, &mut writer, &mut report).await?;
        snapshot.end_for_good(reader, Ok(())).await.map_err(in_the("source"))?;
        verify_tables(&mut writer, &written, &mut report).await?;
        if self.check_as_source().await.map_err(in_the("source"))? != last_seen {
            return Err(Error::Setup("a node has run on the source meanwhile; keep all of them stopped".to_owned()));
        }
        let jobs = sql!("SELECT count(*) AS total FROM job_definitions WHERE deleted_at IS NULL");
        let jobs = writer.only_row(jobs).await?.get("total")?;
        let copied = Copied { jobs, rows: written.iter().map(|table| table.rows).sum() };
        run.end_for_good(writer, Ok(copied)).await.map_err(in_the("target"))
    }

    async fn first_table_with_rows(&self) -> Result<Option<&'static str>> {
        for Table { name, .. } in ALL_TABLES {
            match self.once(Mode::Read, sql!("SELECT 1 AS found FROM ? LIMIT 1", sql!(name))).await {
                Ok(rows) if !rows.is_empty() => return Ok(Some(name)),
                // The error is that it has no such table.
                Ok(_) | Err(Error::Unexpected(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}

/// It looks before any migration, since a wrong URL may lead to an installation that is in service.
async fn require_empty(url: &str) -> Result<()> {
    if matches!(Location::parse(url)?, (Location::Sqlite(path), _) if !path.exists()) {
        return Ok(());
    }
    let store = Store::open_for(Purpose::Reading, url, None).await?;
    let filled = store.first_table_with_rows().await;
    store.close().await;
    let Some(name) = filled? else { return Ok(()) };
    let fix = "give a new database, on which no node has run";
    Err(Error::Setup(format!("it is not empty, since its table {name} has rows; {fix}")))
}

/// Returns a fingerprint for each of [`ALL_TABLES`].
async fn write_tables(
    reader: &mut Tx,
    writer: &mut Tx,
    report: &mut (impl FnMut(CopyProgress) + Send),
) -> Result<Vec<Fingerprint>> {
    reader.begin().await.map_err(in_the("source"))?;
    let mut fingerprints = Vec::new();
    for table in ALL_TABLES {
        let (mut pages, mut read) = (Pages::of(table), Fingerprint::default());
        while let Some(rows) = pages.next(reader).await.map_err(in_the(format!("source's table {}", table.name)))? {
            read.add(&rows);
            writer.insert(table, rows).await.map_err(in_the(format!("target's table {}", table.name)))?;
            report(CopyProgress { is_verifying: false, table: table.name, rows: read.rows });
        }
        fingerprints.push(read);
    }
    // Ids come from these blocks, so the target must go on from where the source has stopped.
    let latest = reader.value("latest", reader.dialect().latest_id_block()).await?.unwrap_or(0);
    writer.run(writer.dialect().pass_id_blocks(latest)).await.map_err(in_the("target"))?;
    Ok(fingerprints)
}

async fn verify_tables(
    writer: &mut Tx,
    written: &[Fingerprint],
    report: &mut (impl FnMut(CopyProgress) + Send),
) -> Result<()> {
    for (table, written) in ALL_TABLES.into_iter().zip(written) {
        let (mut pages, mut found) = (Pages::of(table), Fingerprint::default());
        while let Some(rows) = pages.next(writer).await.map_err(in_the(format!("target's table {}", table.name)))? {
            found.add(&rows);
            report(CopyProgress { is_verifying: true, table: table.name, rows: found.rows });
        }
        if found != *written {
            return Err(Error::Setup(format!(
                "the target's table {} does not hold what was written ({} rows were, and it has {}), so nothing was \
                 kept; see that no node or database trigger writes to it",
                table.name, written.rows, found.rows
            )));
        }
    }
    Ok(())
}

impl Tx {
    /// Returns when a node was last seen. A database of one node is kept from that node by its lock.
    async fn require_stopped(&mut self) -> Result<Option<Timestamp>> {
        if self.store.is_clustered()
            && let Some(node) = self.live_nodes().await?.first()
        {
            return Err(Error::Setup(format!(
                "node {} is running on it; stop all nodes, and wait a few seconds",
                node.name
            )));
        }
        self.only_row(sql!("SELECT max(seen_at) AS seen_at FROM nodes")).await?.get("seen_at")
    }
}
