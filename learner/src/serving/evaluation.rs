//! An evaluator's connection: one job at a time.

use outply_proto::wire;
use outply_proto::wire::{FromEvaluator, ToEvaluator, from_evaluator, to_evaluator};
use outply_run::config::Inference;
use outply_run::store::Role;
use tokio::task::block_in_place;
use tonic::{Request, Response, Status, Streaming};

use super::{Backend, Outbox, Stream, greet, is_served, receive, refuse};
use crate::shared::evaluation::ReportError;
use crate::shared::workers::{WorkerHandle, printable};

/// How often an evaluator is asked to report progress within one lease.
const PROGRESS_PER_LEASE: f64 = 8.0;

#[derive(Clone)]
pub struct Service(pub Backend);

#[tonic::async_trait]
impl wire::evaluation_server::Evaluation for Service {
    type EvaluateStream = Stream<ToEvaluator>;

    async fn evaluate(
        &self,
        request: Request<Streaming<FromEvaluator>>,
    ) -> Result<Response<Self::EvaluateStream>, Status> {
        let service = self.clone();
        Ok(Outbox::open(async move |outbox| service.converse(request.into_inner(), &outbox).await))
    }
}

async fn send(outbox: &Outbox<ToEvaluator>, message: to_evaluator::Message) -> Result<(), Status> {
    outbox.send(ToEvaluator { message: Some(message) }).await
}

impl Service {
    async fn converse(
        &self,
        mut incoming: Streaming<FromEvaluator>,
        outbox: &Outbox<ToEvaluator>,
    ) -> Result<(), Status> {
        let hello = greet(async {
            Ok(match receive(&mut incoming).await?.message {
                Some(from_evaluator::Message::Hello(hello)) => Some(hello),
                _ => None,
            })
        })
        .await?;
        // Each ply of a served match waits for a train step, which only a GPU makes up for.
        let choice = match self.0.config.inference() {
            Inference::Auto if hello.has_libtorch && !self.0.has_gpu => Inference::Local,
            choice => choice,
        };
        let served = is_served(choice, &hello, &[self.0.config.layout()])?;
        let handle = self.0.workers.join(Role::Evaluator, &hello.name);
        let interval = self.0.config.evaluation.lease_seconds / PROGRESS_PER_LEASE;
        let progress_milliseconds = (1e3 * interval).ceil() as u32;
        let whole_games = self.0.config.reads_whole_games();
        let terms = wire::Accepted { progress_milliseconds, served, whole_games };
        send(outbox, to_evaluator::Message::Accepted(terms)).await?;
        if let Err(status) = self.give_jobs(&handle, &mut incoming, outbox).await {
            // An evaluator leaves with all its streams once one of them has been told of the end.
            if !self.0.evaluations.is_closed() {
                handle.lose(status.message());
            }
            return Err(status);
        }
        send(outbox, to_evaluator::Message::Finished(wire::Finished {})).await?;
        while receive(&mut incoming).await.is_ok() {}
        Ok(())
    }

    /// Returns when the evaluations are over.
    async fn give_jobs(
        &self,
        handle: &WorkerHandle,
        incoming: &mut Streaming<FromEvaluator>,
        outbox: &Outbox<ToEvaluator>,
    ) -> Result<(), Status> {
        loop {
            let lease = tokio::select! {
                lease = self.0.evaluations.lease(handle.name()) => lease,
                unasked = report(handle, incoming, || ()) => return unasked.and(Err(bad("a report came without a job"))),
            };
            let Some((mut lease, job)) = lease else { return Ok(()) };
            send(outbox, to_evaluator::Message::Job(job)).await?;
            let report = tokio::select! {
                report = report(handle, incoming, || lease.renew()) => report?,
                () = self.0.evaluations.closed() => return Ok(()),
            };
            match block_in_place(|| lease.settle(report)) {
                Ok(games) => handle.update(|worker| worker.delivered += games),
                Err(ReportError::Impossible(why)) => return Err(bad(why)),
                Err(ReportError::Store(error)) => return Err(self.0.failure.raise(error)),
            }
        }
    }
}

fn bad(why: &str) -> Status {
    refuse("message", Status::invalid_argument(why))
}

/// Waits for a report, and calls `progressed` whenever the evaluator says that its job moves on.
async fn report(
    handle: &WorkerHandle,
    incoming: &mut Streaming<FromEvaluator>,
    mut progressed: impl FnMut(),
) -> Result<wire::Report, Status> {
    loop {
        match receive(incoming).await?.message {
            Some(from_evaluator::Message::Progress(_)) => progressed(),
            Some(from_evaluator::Message::Report(report)) => return Ok(report),
            Some(from_evaluator::Message::Failure(why)) => {
                tracing::warn!("evaluator {} failed: {}", handle.name(), printable(&why));
                return Err(Status::aborted(printable(&why)));
            }
            _ => return Err(bad("expected a Report")),
        }
    }
}
