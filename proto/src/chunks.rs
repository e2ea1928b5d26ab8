//! Files of any size, in messages of a bounded one.

use bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::wire::Chunk;

const CHUNK: usize = 1 << 20;

/// Cuts a file into chunks, which share its memory.
pub fn split(file: Vec<u8>) -> Vec<Chunk> {
    let sha256 = hex::encode(Sha256::digest(&file));
    let file = Bytes::from(file);
    let chunk = |offset: usize| Chunk {
        data: file.slice(offset..file.len().min(offset + CHUNK)),
        offset: offset as u64,
        size: file.len() as u64,
        sha256: sha256.clone(),
    };
    (0..file.len().max(1)).step_by(CHUNK).map(chunk).collect()
}

/// Puts files back together.
#[derive(Default)]
pub struct Assembler {
    file: Vec<u8>,
}

impl Assembler {
    /// Adds the next chunk. Returns the file once it is whole and matches its hash.
    pub fn add(&mut self, chunk: &Chunk) -> Result<Option<Vec<u8>>, tonic::Status> {
        if chunk.offset != self.file.len() as u64 {
            return Err(tonic::Status::data_loss("a chunk of a model came out of order"));
        }
        self.file.extend_from_slice(&chunk.data);
        if (self.file.len() as u64) < chunk.size {
            return Ok(None);
        }
        let file = std::mem::take(&mut self.file);
        if hex::encode(Sha256::digest(&file)) != chunk.sha256 {
            return Err(tonic::Status::data_loss("a model does not match its SHA-256"));
        }
        Ok(Some(file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join(chunks: &[Chunk]) -> Result<Option<Vec<u8>>, tonic::Status> {
        let mut assembler = Assembler::default();
        chunks.iter().try_fold(None, |_, chunk| assembler.add(chunk))
    }

    #[test]
    fn a_file_larger_than_a_message_arrives_whole_or_not_at_all() {
        let file: Vec<u8> = (0..crate::MAX_MESSAGE + 5).map(|at| (at % 251) as u8).collect();
        let mut chunks = split(file.clone());
        assert!(join(&chunks).unwrap() == Some(file));
        assert!(join(&chunks[..4]).unwrap().is_none());
        assert!(join(&chunks[1..]).unwrap_err().message().contains("out of order"));
        chunks[2].data = vec![0; CHUNK].into();
        assert!(join(&chunks).unwrap_err().message().contains("SHA-256"));
    }
}
