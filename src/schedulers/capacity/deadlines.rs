//! Many waits of one length on one timer.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Driver;

pub struct Deadlines<T> {
    timer: &'static str,
    wait: Duration,
    /// Earliest first. The timer is set while there are any.
    due: VecDeque<(Duration, T)>,
}

impl<T> Deadlines<T> {
    pub fn new(timer: &'static str, wait: Duration) -> Self {
        Self { timer, wait, due: VecDeque::new() }
    }

    /// Whether no wait matters any more. This is asked at every move, so a long list is taken to hold one that does.
    pub fn are_all_void(&self, is_void: impl Fn(Duration, &T) -> bool) -> bool {
        const LONG: usize = 64;
        self.due.len() < LONG && self.due.iter().all(|(end, item)| is_void(*end, item))
    }

    /// Begins a wait for each item, and says when they end.
    pub fn begin(&mut self, items: impl IntoIterator<Item = T>, driver: &mut dyn Driver) -> Option<Duration> {
        let mut items = items.into_iter().peekable();
        items.peek()?;
        if self.due.is_empty() {
            driver.set_timer(self.timer, self.wait);
        }
        let end = driver.now() + self.wait;
        self.due.extend(items.map(|item| (end, item)));
        Some(end)
    }

    /// The waits that have ended, each with its end.
    pub fn ended(&mut self, driver: &mut dyn Driver) -> Vec<(Duration, T)> {
        let now = driver.now();
        let ended = self.due.drain(..self.due.partition_point(|(end, _)| *end <= now)).collect();
        if let Some((next, _)) = self.due.front() {
            driver.set_timer(self.timer, *next - now);
        }
        ended
    }
}
