//! What is on its way to one worker. Sending never waits, so a worker that has stopped reading delays no other.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use futures_util::{Stream, stream};
use horolog_proto::v1::{WorkResponse, work_response::Message};
use tokio::sync::{Notify, mpsc};
use tonic::Status;

/// With more than this unsent, the worker is given no more work.
const CLOGGED_BYTES: usize = 8 * 1024 * 1024;
/// What the smallest message costs in memory.
const OVERHEAD_BYTES: usize = 128;

enum Item {
    Message(Message, usize),
    End(Result<(), Status>),
}

#[derive(Clone)]
pub struct Outbox {
    items: mpsc::UnboundedSender<Item>,
    unsent: Arc<AtomicUsize>,
}

impl Outbox {
    /// `freed` hears when it is no longer clogged.
    pub fn new(freed: Arc<Notify>) -> (Self, impl Stream<Item = Result<WorkResponse, Status>> + Send + use<>) {
        let ((items, mut receiver), unsent) = (mpsc::unbounded_channel(), Arc::new(AtomicUsize::new(0)));
        let outbox = Self { items, unsent: unsent.clone() };
        let next = move |item| match item? {
            Item::Message(message, size) => {
                if unsent.fetch_sub(size, Ordering::Relaxed) > CLOGGED_BYTES {
                    freed.notify_one();
                }
                Some(Ok(WorkResponse { message: Some(message) }))
            }
            Item::End(ending) => ending.err().map(Err),
        };
        (outbox, stream::poll_fn(move |context| receiver.poll_recv(context).map(&next)))
    }

    pub fn send(&self, message: Message) {
        let size = message.encoded_len() + OVERHEAD_BYTES;
        self.unsent.fetch_add(size, Ordering::Relaxed);
        // If the stream has gone, the worker learns what it missed when it resumes.
        let _ = self.items.send(Item::Message(message, size));
    }

    pub fn end(&self, ending: Result<(), Status>) {
        let _ = self.items.send(Item::End(ending));
    }

    pub fn is_clogged(&self) -> bool {
        self.unsent.load(Ordering::Relaxed) > CLOGGED_BYTES
    }

    pub async fn closed(&self) {
        self.items.closed().await;
    }
}
