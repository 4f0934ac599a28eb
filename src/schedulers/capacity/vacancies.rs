//! Finds the first node whose held offers could take a task, without looking at each.

use super::ledger::{Extent, covers};
use super::nodes::NodeId;

const NONE: Extent = [-1; 4];

/// The space that each node of a partition has on offer.
#[derive(Default)]
pub struct Vacancies {
    /// By seat.
    nodes: Vec<NodeId>,
    /// A binary tree whose second half is the seats. Each other entry is the most that either child has.
    most: Vec<Extent>,
}

impl Vacancies {
    /// Gives a node the next seat.
    pub fn seat(&mut self, node: NodeId) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn set(&mut self, seat: usize, space: Option<Extent>) {
        if seat >= self.most.len() / 2 {
            if space.is_none() {
                return;
            }
            self.grow();
        }
        let mut at = self.most.len() / 2 + seat;
        let mut most = space.unwrap_or(NONE);
        while at > 0 && self.most[at] != most {
            self.most[at] = most;
            most = std::array::from_fn(|resource| most[resource].max(self.most[at ^ 1][resource]));
            at /= 2;
        }
    }

    /// The first seat from `start` on whose space covers `size`, and its node.
    pub fn first(&self, start: usize, size: Extent) -> Option<(usize, NodeId)> {
        self.search(1, 0..self.most.len() / 2, start, size).map(|seat| (seat, self.nodes[seat]))
    }

    fn search(&self, at: usize, seats: std::ops::Range<usize>, start: usize, size: Extent) -> Option<usize> {
        if seats.end <= start || !covers(self.most[at], size) {
            return None;
        }
        if seats.len() == 1 {
            return Some(seats.start);
        }
        let middle = seats.start.midpoint(seats.end);
        self.search(2 * at, seats.start..middle, start, size)
            .or_else(|| self.search(2 * at + 1, middle..seats.end, start, size))
    }

    fn grow(&mut self) {
        let old = std::mem::replace(&mut self.most, vec![NONE; 2 * self.nodes.len().next_power_of_two()]);
        for (seat, space) in old[old.len() / 2..].iter().enumerate() {
            self.set(seat, Some(*space));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_node_with_enough_of_everything_is_found() {
        let mut vacancies = Vacancies::default();
        assert_eq!(vacancies.first(0, [0; 4]), None);
        for (node, space) in
            [[8, 1, 0, 0], [1, 8, 0, 0], [4, 4, 0, 0], [1, 1, 0, 0], [9, 9, 0, 0]].into_iter().enumerate()
        {
            let seat = vacancies.seat(10 + node);
            vacancies.set(seat, Some(space));
        }
        assert_eq!(vacancies.first(0, [4, 4, 0, 0]), Some((2, 12)));
        assert_eq!(vacancies.first(3, [4, 4, 0, 0]), Some((4, 14)));
        vacancies.set(4, None);
        assert_eq!(vacancies.first(0, [5, 5, 0, 0]), None);
    }
}
