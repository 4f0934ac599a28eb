//! Making a failing run as short and plain as it can be while it fails in the same way.

use super::attempt::{Broken, Runner};
use crate::engine::Move;

pub(super) struct Shrinker<'a, 'b> {
    pub runner: &'a mut Runner<'b>,
    pub best: Box<Broken>,
    /// Whether to try another candidate, given the length of the best so far.
    pub may_go_on: &'a mut dyn FnMut(usize) -> bool,
}

impl Shrinker<'_, '_> {
    /// Goes on until no move can go or be made plainer.
    pub(super) fn shrink(mut self) -> Box<Broken> {
        let mut length = self.best.moves.len();
        while length > 2 {
            length /= 2;
            self.replace_spans(length, &[]);
        }
        while self.replace_spans(1, &[])
            | self.replace_spans(2, &[])
            | self.drop_pairs()
            | self.let_it_play()
            | self.simplify()
        {}
        self.best
    }

    fn accept(&mut self, candidate: Vec<Move>) -> bool {
        let broken = (self.may_go_on)(self.best.moves.len()).then(|| self.runner.run(&mut candidate.iter())).flatten();
        let same = broken.filter(|broken| broken.signature() == self.best.signature());
        same.map(|same| self.best = same).is_some()
    }

    /// Tries `filler` in place of each stretch of so many moves, from the end.
    fn replace_spans(&mut self, length: usize, filler: &[Move]) -> bool {
        let (mut end, mut improved) = (self.best.moves.len(), false);
        while end >= length {
            let moves = &self.best.moves;
            let is_ordinary = || moves[end - length..end].iter().all(|each| each.ordinary().is_some());
            let worked = (filler.is_empty() || is_ordinary())
                && self.accept([&moves[..end - length], filler, &moves[end..]].concat());
            improved |= worked;
            let stride = if worked || (filler.is_empty() && length > 2) { length } else { 1 };
            end = (end - stride).min(self.best.moves.len());
        }
        improved
    }

    /// A fault and its repair may each be needed only because of the other.
    fn drop_pairs(&mut self) -> bool {
        let count = self.best.moves.len();
        let mut pairs =
            (0..count).flat_map(|first| (first + 2..count).map(move |second| [first, second])).filter(|_| count <= 24);
        pairs.any(|pair| {
            let rest = self.best.moves.iter().enumerate().filter(|(at, _)| !pair.contains(at));
            self.accept(rest.map(|(_, kept)| kept.clone()).collect())
        })
    }

    /// One `stabilize` reads better than the offers and updates that it stands for.
    fn let_it_play(&mut self) -> bool {
        let lengths = (2..=self.best.moves.len().min(12)).rev();
        lengths
            .flat_map(|length| [(length, 1), (length, 10), (length, 30)])
            .any(|(length, time)| self.replace_spans(length, &[Move::Play(time)]))
    }

    fn simplify(&mut self) -> bool {
        (0..self.best.moves.len()).any(|at| {
            self.best.moves[at].simpler().into_iter().any(|simpler| {
                let mut candidate = self.best.moves.clone();
                candidate[at] = simpler;
                self.accept(candidate)
            })
        })
    }
}
