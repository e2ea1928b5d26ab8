//! The worker's end of served inference: positions go to the learner, and logits come back.

use crossbeam_channel::Receiver;
use outply_chess::{Game, MoveIndex};
use tokio::runtime::Handle;
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;
use tonic::{Request, Status};

use crate::session::{closed, until};
use crate::wire::inference_client::InferenceClient;
use crate::wire::inference_request::Network;
use crate::{Session, Token, wire};

/// The most positions in one request.
pub const MAX_QUERIES: usize = 256;
/// Without the legal mask, the answer to a full request is larger than any other message.
const MAX_ANSWER: usize = MAX_QUERIES * (4 * MoveIndex::COUNT + 16);

/// A connection to the networks on a learner's device. Its clones share it.
#[derive(Clone)]
pub struct Inference {
    pub(crate) channel: Channel,
    pub(crate) token: Option<Token>,
    pub(crate) runtime: Handle,
    pub(crate) stop: CancellationToken,
    pub(crate) whole_games: bool,
}

/// A network's outputs for some positions.
pub struct Logits {
    /// The step of its weights.
    pub version: u64,
    /// For each position, one for each move.
    pub rows: Vec<Vec<f32>>,
}

/// An answer on its way. Dropping this cancels the request.
pub struct PendingLogits {
    answer: Receiver<Result<Logits, Status>>,
    call: AbortHandle,
}

/// Which moves of a position need a logit.
#[derive(Clone, Copy)]
pub enum Moves<'a> {
    /// In the order of [`Game::legal_moves`].
    Legal,
    /// In the order of [`MoveIndex::all`].
    All,
    /// These, which must be legal.
    Only(&'a [outply_chess::shakmaty::Move]),
}

impl Inference {
    /// Sends at most [`MAX_QUERIES`] positions, and does not wait.
    pub fn submit<'a>(
        &self,
        network: Network,
        positions: impl Iterator<Item = (&'a Game, Moves<'a>)>,
    ) -> PendingLogits {
        let (queries, lengths): (_, Vec<_>) =
            positions.map(|each| query(each, self.whole_games)).unzip();
        let mut request = Request::new(wire::InferenceRequest { network: Some(network), queries });
        self.token.iter().for_each(|token| token.sign(&mut request));
        let mut client =
            InferenceClient::new(self.channel.clone()).max_decoding_message_size(MAX_ANSWER);
        let ((sender, answer), stop) = (crossbeam_channel::bounded(1), self.stop.clone());
        let call = self.runtime.spawn(async move {
            let reply = until(&stop, client.infer(request)).await;
            let _ = sender.send(reply.and_then(|reply| checked(reply.into_inner(), &lengths)));
        });
        PendingLogits { answer, call: call.abort_handle() }
    }

    /// The outputs for any number of positions.
    pub fn outputs(
        &self,
        network: &Network,
        positions: &[(&Game, Moves)],
    ) -> Result<Vec<Vec<f32>>, Status> {
        let mut rows = Vec::with_capacity(positions.len());
        for part in positions.chunks(MAX_QUERIES) {
            rows.extend(self.submit(network.clone(), part.iter().copied()).wait()?.rows);
        }
        Ok(rows)
    }
}

/// The message, and how many logits must answer it.
fn query((game, wanted): (&Game, Moves), whole_games: bool) -> (wire::Query, usize) {
    let (moves, count) = match wanted {
        Moves::Legal => (Vec::new(), game.legal_moves().len()),
        Moves::All => (Vec::new(), MoveIndex::COUNT),
        Moves::Only(moves) => (moves.iter().map(|&it| game.index(it).get()).collect(), moves.len()),
    };
    let unmasked = matches!(wanted, Moves::All);
    (wire::Query { position: Some(wire::Position::new(game, whole_games)), moves, unmasked }, count)
}

fn checked(reply: wire::InferenceReply, lengths: &[usize]) -> Result<Logits, Status> {
    let rows: Vec<_> = reply.rows.into_iter().map(|row| row.logits).collect();
    if !rows.iter().map(Vec::len).eq(lengths.iter().copied()) {
        return Err(Status::failed_precondition("its logits do not fit the positions it was sent"));
    }
    Ok(Logits { version: reply.version, rows })
}

impl PendingLogits {
    /// Whether [`Self::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        !self.answer.is_empty()
    }

    /// Waits for the answer, or for the session's next event, which it returns.
    pub fn or_event<Out, Event: Send + 'static>(
        &self,
        session: &Session<Out, Event>,
    ) -> Result<Option<Event>, Status> {
        session.next_or(&self.answer)
    }

    /// Waits for the answer, or until the worker is stopped.
    pub fn wait(self) -> Result<Logits, Status> {
        self.answer.recv().unwrap_or_else(|_| Err(closed()))
    }
}

impl Drop for PendingLogits {
    fn drop(&mut self) {
        self.call.abort();
    }
}
