//! One transaction.

use std::time::Duration;

use horolog_core::{definition::Calendars, ids::IdBlock, job::Context};
use jiff::Timestamp;

use super::{
    Column, Dialect, Mode, Number, Param, Row, Sharing, Sql, Store,
    batch_size::{Allowance, Usage},
    driver::{ConnectionState, Fetched},
    link::{Answers, Link},
    signal::Wakeups,
    values,
};
use crate::{
    Error, Result, calendars::Drafts, decide::Costs, groups::AllPauses, set_aside::BatchItem, telemetry::Observations,
};

pub(crate) struct Tx {
    pub store: Store,
    /// `None` until it has begun.
    link: Option<Link>,
    mode: Mode,
    pub(super) allowance: Allowance,
    bytes_read: usize,
    pub(super) taken: usize,
    /// The first item of its batch, which is to blame if it is the only one.
    pub(super) first_item: Option<BatchItem>,
    /// The database has refused a character, so text that may be escaped is.
    pub(super) escapes: bool,
    is_abandoned: bool,
    /// Its time and its ids are set when it begins.
    pub cx: Context,
    /// If they have been read since the latest lock was taken.
    pub all_pauses: Option<AllPauses>,
    pub calendar_drafts: Drafts,
    pub costs: Costs,
    pub wakeups: Wakeups,
    pub telemetry: Observations,
}

impl Store {
    /// It has yet to [begin](Tx::begin).
    pub(super) fn transaction(&self, mode: Mode, allowance: Allowance) -> Tx {
        Tx {
            store: self.clone(),
            link: None,
            mode,
            allowance,
            bytes_read: 0,
            taken: 0,
            first_item: None,
            escapes: false,
            is_abandoned: false,
            cx: Context::new(Timestamp::MIN, IdBlock::new(0), Calendars::within(self.0.slow_searches.effort())),
            all_pauses: None,
            calendar_drafts: Drafts::default(),
            costs: Costs::default(),
            wakeups: Wakeups::default(),
            telemetry: Observations::new(),
        }
    }

    /// Runs one read without parameters in one round trip, with a transaction's settings.
    pub(crate) async fn lone_read(&self, query: Sql) -> Result<Vec<Row>> {
        self.once(Mode::Look, self.dialect().lone_read(query)).await
    }
}

impl Tx {
    pub fn dialect(&self) -> &'static dyn Dialect {
        self.store.dialect()
    }

    pub fn writes(&self) -> bool {
        self.mode.writes()
    }

    /// The most items that its batch may have.
    pub fn limit(&self) -> usize {
        self.allowance.rows
    }

    /// Says how many items its batch has, and which is the first.
    pub fn take_on(&mut self, count: usize, first: Option<BatchItem>) {
        self.taken = count;
        self.first_item = first;
    }

    /// Says how many items its batch has, where they share the blame.
    pub fn count_as(&mut self, count: usize) {
        self.taken = count;
    }

    pub fn elapsed(&self) -> Duration {
        self.link.as_ref().map_or(Duration::ZERO, |link| link.working_time(link.mark()))
    }

    fn link(&mut self) -> &mut Link {
        self.link.as_mut().expect("the transaction has begun")
    }

    fn bytes_left(&self) -> usize {
        self.allowance.bytes.saturating_sub(self.bytes_read)
    }

    /// It does nothing if the transaction has begun.
    pub async fn begin(&mut self) -> Result<()> {
        if self.link.is_none() {
            self.begin_with(self.dialect().begin(self.mode), 0).await?;
        }
        Ok(())
    }

    /// The rows of each query, read in their order and, where it can be, [in one round trip](Sql::at_once). An empty
    /// query gives none. If the transaction has not begun, it does so in the same round trip.
    pub async fn rows_at_once<const N: usize>(&mut self, queries: [Sql; N]) -> Result<[Vec<Row>; N]> {
        let mut answers = [const { Vec::new() }; N];
        if !self.dialect().takes_statements_at_once() {
            self.begin().await?;
            for (answer, query) in answers.iter_mut().zip(queries) {
                *answer = self.rows(query).await?;
            }
            return Ok(answers);
        }
        let (places, mut queries): (Vec<usize>, Vec<Sql>) =
            queries.into_iter().enumerate().filter(|(_, query)| !query.is_empty()).unzip();
        let found = if self.link.is_some() {
            self.answers(Sql::at_once(queries)).await?
        } else {
            queries.insert(0, self.dialect().begin(self.mode));
            self.begin_with(Sql::at_once(queries), places.len()).await?
        };
        for (place, rows) in places.into_iter().zip(found) {
            answers[place] = rows;
        }
        Ok(answers)
    }

    /// Returns the rows of the `queries` that follow the beginning in `sql`.
    async fn begin_with(&mut self, sql: Sql, queries: usize) -> Result<Vec<Vec<Row>>> {
        let (link, answers) = self.store.open_with(self.mode, ConnectionState::Busy, sql, self.bytes_left()).await?;
        self.link = Some(link);
        let Answers { mut rows, bytes } = answers?;
        self.bytes_read += bytes;
        let of_queries = rows.split_off(rows.len().saturating_sub(queries));
        let row = rows.last().and_then(|rows| rows.last());
        let row = row.ok_or_else(|| Error::Unexpected("a transaction began without a clock".to_owned()))?;
        self.cx.now = row.get("now")?;
        self.cx.ids = IdBlock::new(row.get("id_block")?);
        Ok(of_queries)
    }

    /// Fails as soon as the transaction has read more than it may.
    async fn answers(&mut self, sql: Sql) -> Result<Vec<Vec<Row>>> {
        let most_bytes = self.bytes_left();
        let Answers { rows, bytes } = self.link().answers(sql, most_bytes).await?;
        self.bytes_read += bytes;
        Ok(rows)
    }

    pub async fn rows(&mut self, sql: Sql) -> Result<Vec<Row>> {
        Ok(self.answers(sql).await?.into_iter().flatten().collect())
    }

    /// For rows of which little is kept, or that have a bound of their own. They are not counted against the allowance.
    pub async fn each_row(&mut self, sql: Sql, mut take: impl FnMut(Row) -> Result<()> + Send) -> Result<()> {
        let take = |fetched| if let Fetched::Row(row) = fetched { take(row) } else { Ok(()) };
        self.link().fetch(sql, take).await
    }

    /// A query that runs once for each list of numbers, in as few round trips as the database allows.
    pub fn for_each<const N: usize>(&self, lists: &[[i64; N]], query: impl Fn([Sql; N]) -> Sql) -> Sql {
        let lists = lists.iter().map(|list| list.map(Param::from).into()).collect();
        self.dialect().for_each(lists, &|numbers| query(numbers.try_into().expect("each list has N numbers")))
    }

    /// As [`Self::for_each`], for pairs of a number and a name. The query's second argument, such as `= 'a'`, follows a
    /// column of names.
    pub fn for_each_named(&self, pairs: &[(impl Number, String)], query: impl Fn(Sql, Sql) -> Sql) -> Sql {
        let pairs = pairs.iter().map(|(number, name)| (number.to_stored(), name.as_str())).collect();
        self.dialect().for_each_named(pairs, &query)
    }

    /// One column of each row.
    pub async fn column<T: Column>(&mut self, column: &str, sql: Sql) -> Result<Vec<T>> {
        values(&self.rows(sql).await?, column)
    }

    /// One column of a statement's row, if it gives one.
    pub async fn value<T: Column>(&mut self, column: &str, sql: Sql) -> Result<Option<T>> {
        Ok(self.column(column, sql).await?.pop())
    }

    pub async fn row(&mut self, sql: Sql) -> Result<Option<Row>> {
        Ok(self.rows(sql).await?.pop())
    }

    /// For a statement that always gives one row.
    pub async fn only_row(&mut self, sql: Sql) -> Result<Row> {
        self.row(sql).await?.ok_or_else(|| Error::Unexpected("a statement gave no row".to_owned()))
    }

    pub async fn run(&mut self, sql: Sql) -> Result<()> {
        self.each_row(sql, |_| Ok(())).await
    }

    /// Locks something that has no row, within this schema.
    pub async fn lock_name(&mut self, name: &str, sharing: Sharing) -> Result<()> {
        if self.writes() { self.run(self.dialect().lock_name(name, sharing)).await } else { Ok(()) }
    }

    /// Has it end with a rollback, though its result is good.
    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    /// Commits if the result is good, and then tells what it has used.
    pub(super) async fn end<T>(mut self, result: Result<T>) -> Result<(T, Usage)> {
        let Some(mark) = self.link.as_ref().map(Link::mark) else {
            return result.map(|value| (value, Usage { rows: 0, bytes: 0, time: Duration::ZERO }));
        };
        match result {
            Ok(_) if !self.is_abandoned => self.commit().await?,
            // The connection may be dead, or in the middle of an answer. Dropping it rolls back.
            Err(error @ (Error::Unavailable(_) | Error::TimedOut(_))) => return Err(error),
            Err(error) if self.link().is_mid_answer() => return Err(error),
            _ => self.run(self.dialect().end("ROLLBACK")).await?,
        }
        self.link().state = ConnectionState::Idle;
        let usage = Usage { rows: self.taken, bytes: self.bytes_read, time: self.link().working_time(mark) };
        Ok((result?, usage))
    }

    async fn commit(&mut self) -> Result<()> {
        if self.writes() {
            self.link().state = ConnectionState::Committing;
        }
        match self.run(self.dialect().end("COMMIT")).await {
            Err(Error::Unavailable(cause) | Error::TimedOut(cause)) if self.writes() => Err(Error::InDoubt(cause)),
            Err(error) => Err(error),
            Ok(()) => {
                self.store.wake_up(self.wakeups);
                self.telemetry.committed(self.mode);
                Ok(())
            }
        }
    }
}
