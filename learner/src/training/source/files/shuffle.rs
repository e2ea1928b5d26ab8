//! Going round a file for ever, in random order and bounded memory.

use outply_run::Error;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// One pass over the data: each record, with the places in it that are examples.
pub type Pass<T> = Box<dyn Iterator<Item = Result<(T, Vec<u32>), Error>> + Send>;

/// Draws each example of a pass once, from a window of records, before it begins the next pass.
pub struct Shuffle<T> {
    open: Box<dyn FnMut() -> Result<Pass<T>, Error> + Send>,
    pass: Option<Pass<T>>,
    window: Vec<(T, Vec<u32>)>,
    capacity: usize,
    /// Examples to pass over first, which an earlier process has trained on.
    skip: u64,
    rng: ChaCha8Rng,
}

impl<T> Shuffle<T> {
    pub fn new(
        open: impl FnMut() -> Result<Pass<T>, Error> + Send + 'static,
        capacity: usize,
        seed: u64,
        skip: u64,
    ) -> Self {
        let rng = ChaCha8Rng::seed_from_u64(seed);
        Self { open: Box::new(open), pass: None, window: Vec::new(), capacity, skip, rng }
    }

    /// Draws a record and the index of an example in it, and encodes that example with `make`.
    pub fn next<Example>(&mut self, make: impl Fn(&T, u32) -> Example) -> Result<Example, Error> {
        // A resumed run repeats the earlier draws without encoding them. That is a thousand times
        // quicker than the training was, and continues the data exactly where it stopped.
        for _ in 0..std::mem::take(&mut self.skip) {
            self.draw(|_, _| ())?;
        }
        self.draw(make)
    }

    fn draw<Example>(&mut self, make: impl Fn(&T, u32) -> Example) -> Result<Example, Error> {
        self.fill()?;
        if self.window.is_empty() {
            self.pass = Some((self.open)()?);
            self.fill()?;
        }
        if self.window.is_empty() {
            let cause = "the data has no example left to train on; it must be a file that stays in place, not a pipe";
            return Err(Error::Input(cause.into()));
        }
        let at = self.rng.random_range(0..self.window.len());
        let (record, places) = &mut self.window[at];
        let made = make(record, places.swap_remove(self.rng.random_range(0..places.len())));
        if places.is_empty() {
            self.window.swap_remove(at);
        }
        Ok(made)
    }

    fn fill(&mut self) -> Result<(), Error> {
        while self.window.len() < self.capacity {
            let Some(read) = self.pass.as_mut().and_then(Iterator::next) else {
                self.pass = None;
                break;
            };
            self.window.extend(Some(read?).filter(|(_, places)| !places.is_empty()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draws(skip: u64, count: usize) -> Vec<u32> {
        let open = || {
            Ok(Box::new((0..50u32).map(|tens| Ok((10 * tens, (0..10u32).collect())))) as Pass<u32>)
        };
        let mut shuffle = Shuffle::new(open, 8, 1, skip);
        (0..count).map(|_| shuffle.next(|tens, units| tens + units).unwrap()).collect()
    }

    #[test]
    fn each_pass_gives_each_example_once_and_a_resumed_one_goes_on_in_the_same_order() {
        let all = draws(0, 1000);
        assert_ne!(all[..500], all[500..]);
        for pass in all.chunks(500) {
            let mut sorted = pass.to_vec();
            sorted.sort_unstable();
            assert!(!pass.is_sorted() && sorted.into_iter().eq(0..500));
        }
        assert_eq!(draws(700, 300), all[700..]);
    }
}
