//! How many groups the learner can take in: many connections replay recorded ones, and nothing trains.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use outply_learner::{Learner, Listener};
use outply_proto::wire::training_client::TrainingClient;
use outply_proto::wire::{FromActor, from_actor, to_actor};
use outply_proto::{PROTOCOL, wire};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::BenchError;

#[derive(Serialize)]
pub struct Intake {
    pub connections: usize,
    /// Groups that passed every check, and were encoded for the network.
    pub groups_per_second: f64,
    /// The groups sent by the connection that sent fewest, and by the one that sent most.
    pub fewest: u64,
    pub most: u64,
}

pub fn measure(
    learner: Learner,
    groups: Vec<wire::Group>,
    connections: usize,
    seconds: f64,
) -> Result<Intake, BenchError> {
    let socket = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", socket.local_addr()?);
    let runtime = tokio::runtime::Runtime::new()?;
    let groups: Arc<[wire::Group]> = groups.into();
    let sent: Vec<Arc<AtomicU64>> = (0..connections).map(|_| Arc::default()).collect();
    let clients: Vec<_> = sent
        .iter()
        .map(|sent| runtime.spawn(replay(url.clone(), groups.clone(), sent.clone())))
        .collect();
    let counts = || sent.iter().map(|sent| sent.load(Ordering::Relaxed));

    // The clock starts once every connection has delivered.
    let mut start: Option<(Instant, u64, Vec<u64>)> = None;
    let mut intake = None;
    learner.discard(
        Listener { socket, token: None, tls: None },
        Duration::from_millis(100),
        |taken| {
            match &start {
                None if counts().all(|count| count > 0) => {
                    start = Some((Instant::now(), taken, counts().collect()))
                }
                Some((began, before, earlier)) if began.elapsed().as_secs_f64() >= seconds => {
                    let shares = || counts().zip(earlier).map(|(now, then)| now - then);
                    let groups_per_second = (taken - before) as f64 / began.elapsed().as_secs_f64();
                    let (fewest, most) = (shares().min().unwrap_or(0), shares().max().unwrap_or(0));
                    // On a slow machine, a short time may not give every connection a turn.
                    intake = (fewest > 0).then_some(Intake {
                        connections,
                        groups_per_second,
                        fewest,
                        most,
                    });
                }
                _ => {}
            }
            intake.is_none() && !clients.iter().any(|client| client.is_finished())
        },
    )?;
    if let Some(failed) =
        clients.into_iter().find(|client| client.is_finished()).filter(|_| intake.is_none())
    {
        runtime
            .block_on(failed)
            .expect("a connection does not panic")
            .map_err(BenchError::Replay)?;
    }
    intake.ok_or_else(|| BenchError::Replay("it closed".into()))
}

async fn replay(
    url: String,
    groups: Arc<[wire::Group]>,
    sent: Arc<AtomicU64>,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (outgoing, queue) = mpsc::channel(8);
    let send = async |message| outgoing.send(FromActor { message: Some(message) }).await;
    send(from_actor::Message::Hello(wire::Hello {
        protocol: PROTOCOL,
        name: "replay".into(),
        engine: "replay".into(),
    }))
    .await?;
    let mut incoming =
        TrainingClient::connect(url).await?.play(ReceiverStream::new(queue)).await?.into_inner();
    let mut groups = groups.iter().cycle().skip(rand::random_range(0..groups.len()));
    while let Some(wire::ToActor { message }) = incoming.message().await? {
        if let Some(to_actor::Message::Order(request)) = message {
            let groups = groups.by_ref().take(request.count as usize).cloned().collect();
            send(from_actor::Message::Batch(wire::Batch {
                order: request.id,
                groups,
                ..Default::default()
            }))
            .await?;
            sent.fetch_add(request.count.into(), Ordering::Relaxed);
        }
    }
    Ok(())
}
