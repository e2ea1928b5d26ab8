//! Listing and fetching checkpoints. A request names a step, never a path.

use outply_proto::{split, wire};
use outply_run::store::{Entry, Run};
use tokio::task::block_in_place;
use tonic::{Request, Response, Status};

use crate::training::inference::read_checkpoint;

pub struct Service(pub Run);

type Items<T> = tokio_stream::Iter<std::vec::IntoIter<Result<T, Status>>>;

fn respond<T>(items: impl Iterator<Item = T>) -> Response<Items<T>> {
    Response::new(tokio_stream::iter(items.map(Ok).collect::<Vec<_>>()))
}

#[tonic::async_trait]
impl wire::checkpoints_server::Checkpoints for Service {
    type ListStream = Items<wire::Checkpoint>;
    type FetchStream = Items<wire::Chunk>;

    async fn list(
        &self,
        _: Request<wire::ListRequest>,
    ) -> Result<Response<Self::ListStream>, Status> {
        let listing = block_in_place(|| self.0.list())
            .map_err(|error| Status::internal(error.to_string()))?;
        let describe = |entry: Entry| {
            let json = serde_json::to_string(&entry).expect("an entry is plain data");
            wire::Checkpoint { step: entry.step, sha256: entry.sha256, json }
        };
        Ok(respond(listing.entries.into_iter().map(describe)))
    }

    async fn fetch(
        &self,
        request: Request<wire::FetchRequest>,
    ) -> Result<Response<Self::FetchStream>, Status> {
        let chunks =
            block_in_place(|| read_checkpoint(&self.0, request.get_ref().step).map(split))?;
        Ok(respond(chunks.into_iter()))
    }
}
