//! Enough of PostgreSQL's and MySQL's protocols to see which transaction a node is about to commit.

use std::collections::HashMap;

/// The transactions of the firing path, known by what they write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transaction {
    Firing,
    Completing,
}

impl Transaction {
    fn that_runs(statement: &str) -> Option<Self> {
        [("INSERT INTO executions", Self::Firing), ("INSERT INTO history", Self::Completing)]
            .into_iter()
            .find_map(|(text, transaction)| statement.contains(text).then_some(transaction))
    }
}

/// A `Sync` message on its own.
pub const PING: [u8; 5] = [b'S', 0, 0, 0, 4];

const PROTOCOL_3: [u8; 4] = [0, 3, 0, 0];

#[derive(Clone, Copy)]
enum Protocol {
    Postgres,
    MySql,
    Other,
}

/// What a client has sent on one connection.
#[derive(Default)]
pub struct Wire {
    unread: Vec<u8>,
    /// Unknown until the first bytes have come.
    protocol: Option<Protocol>,
    prepared: HashMap<String, Option<Transaction>>,
    open: Option<Transaction>,
}

impl Wire {
    /// Takes the next bytes, and gives the transaction that they commit.
    pub fn follow(&mut self, bytes: &[u8]) -> Option<Transaction> {
        let protocol = *self.protocol.get_or_insert_with(|| match bytes {
            _ if bytes.get(4..8) == Some(&PROTOCOL_3) => {
                // The startup message is the only one without a tag.
                self.unread.push(0);
                Protocol::Postgres
            }
            // The answer to the server's greeting is the second packet.
            [_, _, 0, 1, ..] => Protocol::MySql,
            _ => Protocol::Other,
        });
        let read = match protocol {
            Protocol::Postgres => Self::read_postgres,
            Protocol::MySql => Self::read_mysql,
            Protocol::Other => return None,
        };
        self.unread.extend(bytes);
        read(self)
    }

    fn read_mysql(&mut self) -> Option<Transaction> {
        const QUERY: u8 = 3;
        let mut committed = None;
        while let [a, b, c, ..] = self.unread[..] {
            let end = 4 + u32::from_le_bytes([a, b, c, 0]) as usize;
            let Some(body) = self.unread.get(4..end) else { break };
            if let [QUERY, text @ ..] = body {
                let text = String::from_utf8_lossy(text);
                if text.contains("START TRANSACTION") {
                    self.open = None;
                }
                self.open = self.open.or(Transaction::that_runs(&text));
                if text.starts_with("COMMIT") {
                    committed = self.open.take();
                }
            }
            self.unread.drain(..end);
        }
        committed
    }

    fn read_postgres(&mut self) -> Option<Transaction> {
        let mut committed = None;
        while let [tag, a, b, c, d, ..] = self.unread[..] {
            let end = 1 + u32::from_be_bytes([a, b, c, d]) as usize;
            let Some(body) = self.unread.get(5..end) else { break };
            let mut strings = body.split(|&byte| byte == 0).map(String::from_utf8_lossy);
            let (first, second) = (strings.next().unwrap_or_default(), strings.next().unwrap_or_default());
            match tag {
                b'P' => _ = self.prepared.insert(first.into_owned(), Transaction::that_runs(&second)),
                b'B' => self.open = self.open.or(self.prepared.get(&*second).copied().flatten()),
                b'Q' if first.starts_with("BEGIN") => self.open = None,
                b'Q' if first == "COMMIT" => committed = self.open.take(),
                _ => {}
            }
            self.unread.drain(..end);
        }
        committed
    }
}
