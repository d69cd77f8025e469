//! What a handler of the worker file does, and the line that the worker logs about each attempt.

use std::sync::Arc;
use std::time::Instant;

use horolog_client::{Context, Failure, Offer, Outcome};
use horolog_core::key::Handler;

use super::command::Command;
use super::http::Endpoint;

#[derive(Clone)]
pub enum Action {
    Command(Arc<Command>),
    Http(Arc<Endpoint>),
}

impl Action {
    pub fn add_to(self, offer: Offer, handler: &Handler) -> Offer {
        offer.handler(&handler.class, &handler.method, move |context| self.clone().run(context))
    }

    async fn run(self, context: Context) -> Result<Outcome, Failure> {
        let start = Instant::now();
        let ending = match self {
            Self::Command(command) => command.run(&context).await,
            Self::Http(endpoint) => endpoint.run(&context).await,
        };
        // The SDK's span names the job and the execution.
        let millis = start.elapsed().as_millis();
        match &ending {
            _ if context.is_cancelled() => tracing::warn!("stopped after {millis} ms"),
            Ok(outcome) => match outcome.to_string().as_str() {
                "" => tracing::info!("succeeded in {millis} ms"),
                message => tracing::info!("succeeded in {millis} ms: {message:.200}"),
            },
            Err(failure) => tracing::warn!("failed after {millis} ms: {failure:.500}"),
        }
        ending
    }
}
