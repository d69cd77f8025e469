//! Reading what handlers wrote.

use std::ops::RangeInclusive;

use horolog_core::{
    access::Caller,
    execution::ExecutionId,
    flow::ShardSet,
    ids::Id,
    violation::{Violation, require},
};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Store,
    db::{Mode, Param, Row, Tx, compare_in_order},
};

const CHUNKS_AT_ONCE: usize = 1_000;

/// The last chunk that was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogPlace {
    #[serde(default)]
    shard: u32,
    fence: i64,
    place: i64,
}

/// A page stays within one attempt, whose log has a limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogPage {
    pub shard: Option<u32>,
    pub attempt: u32,
    pub text: String,
    pub next: LogPlace,
    pub more: bool,
    /// The execution has ended, or the one shard that was asked for.
    pub ended: bool,
}

impl Store {
    /// Of an execution in shards, it gives one `shard`'s log or else each in turn.
    pub async fn log(&self, id: ExecutionId, shard: Option<u32>, after: LogPlace, caller: &Caller) -> Result<LogPage> {
        transact!(self, Mode::Read, |tx| tx.log(id, shard, after, caller))
    }
}

/// The logs that can be read now. Those of shards lie under the shards' own numbers, which follow each other.
struct Readable {
    /// That of shard 0, or of the execution itself.
    base: i64,
    shards: RangeInclusive<u32>,
}

impl Readable {
    fn of_shards(set: &ShardSet, only: Option<u32>) -> Result<Self, Violation> {
        let last = set.total().saturating_sub(1);
        require(
            only <= Some(last),
            "shard",
            format_args!("the execution has the shards 0 to {last}; name one of those"),
        )?;
        // A later shard's log waits until the earlier ones are whole.
        let shards = only.map_or(0..=set.pending().next().unwrap_or(last), |only| only..=only);
        Ok(Self { base: set.execution_of(0).number(), shards })
    }
}

impl Tx {
    async fn log(&mut self, id: ExecutionId, shard: Option<u32>, after: LogPlace, caller: &Caller) -> Result<LogPage> {
        let mut jobs = self.open_execution(id, caller).await?;
        let job = &*jobs.only();
        let mut record = self.record_of(job, id).await?;
        let waits_for_its_time = record.later.is_some() && record.stop.is_none() && record.attempts.is_empty();
        let mut page = LogPage {
            next: after,
            ended: job.execution(id.number).is_none() && !waits_for_its_time,
            ..LogPage::default()
        };
        let set = record.shard_set().cloned();
        let readable = match &set {
            Some(set) => Readable::of_shards(set, shard)?,
            None => {
                require(
                    shard.is_none() || record.attempts.is_empty(),
                    "shard",
                    "the execution has no shards; leave it out",
                )?;
                Readable { base: id.number.number(), shards: 0..=0 }
            }
        };
        page.ended |= set.as_ref().zip(shard).is_some_and(|(set, shard)| set.status(shard).is_some());
        let Some(first) = self.next_chunk(&readable, after).await? else { return Ok(page) };
        if let Some(set) = set {
            record = self.record_of_shard(set.execution_of(first.shard)).await?;
            page.shard = Some(first.shard);
        }
        let chunks =
            "SELECT place, chunk FROM logs WHERE execution_id = ? AND fence = ? AND place >= ? ORDER BY place LIMIT ?";
        let owner = readable.base + i64::from(first.shard);
        for row in self.rows(sql!(chunks, owner, first.fence, first.place, CHUNKS_AT_ONCE)).await? {
            page.next = LogPlace { place: row.get("place")?, ..first };
            page.text.push_str(row.text("chunk")?);
        }
        page.attempt = record.attempts.iter().filter(|attempt| attempt.fence <= first.fence).count() as u32;
        page.more = self.next_chunk(&readable, page.next).await?.is_some();
        Ok(page)
    }

    async fn next_chunk(&mut self, readable: &Readable, after: LogPlace) -> Result<Option<LogPlace>> {
        let owner = |shard: u32| readable.base + i64::from(shard);
        let last = [owner(after.shard), after.fence, after.place].map(Param::from);
        let next = sql!(
            "SELECT execution_id - ? AS shard, fence, place FROM logs WHERE execution_id >= ? AND execution_id <= ? \
             AND ? ORDER BY execution_id, fence, place LIMIT 1",
            readable.base,
            owner(after.shard.max(*readable.shards.start())),
            owner(*readable.shards.end()),
            compare_in_order(&["execution_id", "fence", "place"], ">", last.into())
        );
        let place =
            |row: Row| Ok(LogPlace { shard: row.get("shard")?, fence: row.get("fence")?, place: row.get("place")? });
        self.row(next).await?.map(place).transpose()
    }
}
