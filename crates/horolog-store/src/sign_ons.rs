//! The sessions of people who have signed on to the console. Only the hash of a secret comes here.

use horolog_core::{
    access::{Caller, Token},
    instant::plus,
    refusal::Refusal,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    Result, Store,
    audit::AuditEvent,
    db::{Mode, Piece, TableRow, Tx, json, values},
    tables::SignOnRow,
};

impl Store {
    /// `subject` is the provider's id of the person, which outlasts a change of name.
    pub async fn start_session(&self, caller: &Caller, subject: &str, hash: &str, length: Length) -> Result<()> {
        let groups = if caller.scope.is_everything() {
            "every group".to_owned()
        } else {
            Vec::from_iter(caller.scope.0.iter().map(String::as_str)).join(", ")
        };
        let detail = format!("{} of {groups:.500}; subject {subject:.255}", caller.role.word());
        transact!(self, Mode::Change, |tx| async {
            let expires_at = plus(tx.cx.now, length);
            let token = Token {
                caller: caller.clone(),
                networks: Vec::new(),
                expires_at: Some(expires_at),
                created_at: tx.cx.now,
                rotated_at: None,
            };
            let row = SignOnRow { hash: hash.to_owned(), name: caller.name.clone(), expires_at, token: json(&token) };
            tx.insert(SignOnRow::TABLE, vec![row.cells()]).await?;
            tx.audit(&caller.name, vec![AuditEvent::new("session.start", &caller.name).detail(&*detail)]).await
        })
    }

    /// What the session allows, and the database's time, by which it expires.
    pub async fn session_by_hash(&self, hash: &str) -> Result<Option<(Token, Timestamp)>> {
        let query = sql!("SELECT token, ? AS now FROM sign_ons WHERE hash = ?", Piece::Clock, hash);
        let Some(row) = self.once(Mode::Token, query).await?.pop() else { return Ok(None) };
        let unreadable =
            |cause| Refusal::Unauthenticated(format!("the session cannot be read ({cause}); sign in again"));
        Ok(Some((row.json("token")?.map_err(unreadable)?, row.get("now")?)))
    }

    pub async fn end_session(&self, hash: &str) -> Result<()> {
        transact!(self, Mode::Change, |tx| async {
            let ended = tx.delete_returning(SignOnRow::TABLE, sql!("hash = ?", hash), "name").await?;
            let Some(name) = values::<String>(&ended, "name")?.pop() else { return Ok(()) };
            tx.audit(&name, vec![AuditEvent::new("session.end", &name)]).await
        })
    }
}

impl Tx {
    /// Returns whether the person had any.
    pub(crate) async fn end_sessions_of(&mut self, name: &str) -> Result<bool> {
        Ok(!self.delete_returning(SignOnRow::TABLE, sql!("name = ?", name), "name").await?.is_empty())
    }
}
