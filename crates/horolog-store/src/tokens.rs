//! Tokens. Only the hash of a secret comes here.

use horolog_core::{
    access::{Rotation, Token},
    instant::show,
    refusal::Refusal,
};
use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    Listed, Result, Store,
    audit::AuditEvent,
    db::{BatchSize, Lock, Mode, Piece, Row, TableRow, Tx, json},
    tables::{FormerSecretRow, TokenRow},
};

#[derive(Debug)]
pub struct StoredToken {
    pub name: String,
    /// Or why it cannot be read.
    pub token: Result<Token, String>,
    /// When the last of its former secrets ends, if one still works.
    pub overlap_ends_at: Option<Timestamp>,
}

/// The part of a token that the metrics need.
#[derive(Default, Deserialize)]
struct Expiry {
    expires_at: Option<Timestamp>,
}

fn no_such_token(name: &str) -> Refusal {
    Refusal::NotFound(format!("there is no token {name}; `horolog token list` shows what exists"))
}

impl Store {
    /// Gives the token its time of creation.
    pub async fn create_token(&self, token: &Token, hash: &str, actor: &str) -> Result<Token> {
        transact!(self, Mode::Change, |tx| async {
            let token = Token { created_at: tx.cx.now, ..token.clone() };
            token.check().map_err(|fault| fault.within("token"))?;
            let name = &*token.caller.name;
            if tx.row(sql!("SELECT name FROM tokens WHERE name = ?", name)).await?.is_some() {
                let message = format!("there is already a token {name}; revoke it, or choose another name");
                return Err(Refusal::AlreadyExists(message).into());
            }
            let row = TokenRow { name: name.to_owned(), hash: hash.to_owned(), token: json(&token) };
            tx.insert(TokenRow::TABLE, vec![row.cells()]).await?;
            tx.audit(actor, vec![AuditEvent::new("token.create", name).detail(token.caller.role.word())]).await?;
            Ok(token)
        })
    }

    /// Gives the token the secret with this hash. Returns it, and when its earlier secrets will all have ended.
    pub async fn rotate_token(
        &self,
        name: &str,
        hash: &str,
        rotation: Rotation,
        actor: &str,
    ) -> Result<(Token, Timestamp)> {
        transact!(self, Mode::Change, |tx| async {
            let row =
                tx.row(Lock::Wait.rows(TokenRow::TABLE, sql!("hash, token"), sql!("name = ?", name)).into()).await?;
            let row = row.ok_or_else(|| no_such_token(name))?;
            let unreadable = |cause| Refusal::Precondition(format!("token {name} cannot be read ({cause}); revoke it"));
            let old_token: Token = row.json("token")?.map_err(unreadable)?;
            let old_hash: String = row.get("hash")?;
            let (token, ends_at) = old_token.rotate(rotation, tx.cx.now)?;
            if ends_at > tx.cx.now {
                tx.check_nodes_know_former_secrets().await?;
            }

            let earlier = "UPDATE former_secrets SET token_hash = ?, \
                           expires_at = CASE WHEN expires_at < ? THEN expires_at ELSE ? END WHERE token_hash = ?";
            tx.run(sql!(earlier, hash, ends_at, ends_at, &*old_hash)).await?;
            let former = FormerSecretRow { hash: old_hash, token_hash: hash.to_owned(), expires_at: ends_at };
            tx.insert(FormerSecretRow::TABLE, vec![former.cells()]).await?;
            tx.run(sql!("UPDATE tokens SET hash = ?, token = ? WHERE name = ?", hash, json(&token), name)).await?;
            let detail = format!("the old secret ends at {}", show(ends_at));
            tx.audit(actor, vec![AuditEvent::new("token.rotate", name).detail(detail)]).await?;
            Ok((token, ends_at))
        })
    }

    /// With the database's time, by which it expires. Found by a former secret, it expires when that does.
    pub async fn token_by_hash(&self, hash: &str) -> Result<Option<(Token, Timestamp)>> {
        let query = "SELECT token, ends_at, ? AS now FROM ( \
                SELECT token, NULL AS ends_at FROM tokens WHERE hash = ? UNION ALL \
                SELECT t.token, f.expires_at FROM former_secrets f JOIN tokens t ON t.hash = f.token_hash \
                WHERE f.hash = ?) found";
        let query = sql!(query, Piece::Clock, hash, hash);
        let Some(row) = self.once(Mode::Token, query).await?.pop() else { return Ok(None) };
        let unreadable = |cause| Refusal::Unauthenticated(format!("the token cannot be read ({cause}); get a new one"));
        let token: Token = row.json("token")?.map_err(unreadable)?;
        let now = row.get("now")?;
        match row.get::<Option<Timestamp>>("ends_at")? {
            None => Ok(Some((token, now))),
            Some(end) if end > now => Ok(Some((Token { expires_at: Some(end), ..token }, now))),
            Some(end) => {
                let (name, end) = (&token.caller.name, show(end));
                let message = format!("token {name} was rotated, and this secret expired at {end}; use the new one");
                Err(Refusal::Unauthenticated(message).into())
            }
        }
    }

    pub async fn tokens(&self, after: &str, limit: usize) -> Result<Listed<Vec<StoredToken>>> {
        transact!(self, Mode::Read, &BatchSize::of_call(limit), |tx| async {
            let query = "SELECT name, token, \
                (SELECT max(expires_at) FROM former_secrets WHERE token_hash = t.hash AND expires_at > ?) AS overlap_ends_at \
                FROM tokens t WHERE name > ? ORDER BY name LIMIT ?";
            let rows = tx.rows(sql!(query, tx.cx.now, after, tx.limit())).await?;
            let is_cut = tx.cuts(rows.len(), limit);
            let token = |row: Row| {
                Ok(StoredToken {
                    name: row.get("name")?,
                    token: row.json("token")?,
                    overlap_ends_at: row.get("overlap_ends_at")?,
                })
            };
            Ok(Listed { found: rows.into_iter().map(token).collect::<Result<_>>()?, is_cut })
        })
    }

    /// For the name of a person, it ends their sessions.
    pub async fn revoke_token(&self, name: &str, actor: &str) -> Result<()> {
        transact!(self, Mode::Change, |tx| async {
            let token = tx.delete_returning(TokenRow::TABLE, sql!("name = ?", name), "name").await?.pop();
            let had_sessions = tx.end_sessions_of(name).await?;
            if token.is_none() && !had_sessions {
                return Err(no_such_token(name).into());
            }
            tx.audit(actor, vec![AuditEvent::new("token.revoke", name)]).await
        })
    }
}

impl Tx {
    /// A node of the first release would turn the old secret away at once, and its workers with it.
    async fn check_nodes_know_former_secrets(&mut self) -> Result<()> {
        let nodes = self.live_nodes().await?;
        let old: Vec<_> = nodes.iter().filter(|node| node.features().is_empty()).map(|node| &*node.name).collect();
        if old.is_empty() {
            return Ok(());
        }
        let old = old.join(", ");
        let message = format!("nodes of version 0.1 would refuse the old secret at once; first upgrade them: {old}");
        Err(Refusal::Precondition(message).into())
    }

    /// Of every token that has one, even if it has passed.
    pub(crate) async fn token_expiries(&mut self) -> Result<Vec<Timestamp>> {
        let mut expiries = Vec::new();
        self.each_row(sql!("SELECT token FROM tokens"), |row| {
            let token: Expiry = row.json("token")?.unwrap_or_default();
            expiries.extend(token.expires_at);
            Ok(())
        })
        .await?;
        Ok(expiries)
    }
}
