//! Children, each in a process group of its own, which is ended and reaped whatever happens.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::guardian::Guardian;
use super::interrupt;
use crate::lock::locked;

/// The leader of each group that has not been ended.
struct Leaders {
    running: BTreeMap<u64, Child>,
    started: u64,
    is_closed: bool,
    guardian: Option<Guardian>,
}

impl Leaders {
    fn tell_guardian(&mut self) {
        self.guardian.iter_mut().for_each(|guardian| guardian.tell(self.running.values().map(Child::id)));
    }

    fn end(&mut self, key: u64) {
        self.running.remove(&key).into_iter().for_each(end);
        self.tell_guardian();
    }
}

fn leaders() -> MutexGuard<'static, Leaders> {
    static LEADERS: Mutex<Leaders> =
        Mutex::new(Leaders { running: BTreeMap::new(), started: 0, is_closed: false, guardian: None });
    locked(&LEADERS)
}

/// A child and all that it starts. Dropping it ends them.
pub(crate) struct Group {
    key: u64,
    id: u32,
    status: Option<ExitStatus>,
}

impl Group {
    pub(crate) fn start(command: &mut Command) -> io::Result<Self> {
        interrupt::install();
        let mut leaders = leaders();
        if leaders.is_closed {
            return Err(io::Error::other("the run was interrupted"));
        }
        if leaders.guardian.is_none() {
            // A system with no shell goes without.
            leaders.guardian = Guardian::start().ok();
        }
        let child = command.process_group(0).spawn()?;
        leaders.started += 1;
        let (key, id) = (leaders.started, child.id());
        leaders.running.insert(key, child);
        leaders.tell_guardian();
        Ok(Self { key, id, status: None })
    }

    pub(crate) fn id(&self) -> u32 {
        self.id
    }

    /// How the leader ended, if it has. The rest of its group then ends too.
    pub(crate) fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        if self.status.is_none() {
            let mut leaders = leaders();
            let leader = leaders.running.get_mut(&self.key).ok_or(io::Error::other("the run was interrupted"))?;
            self.status = leader.try_wait()?;
            if self.status.is_some() {
                leaders.end(self.key);
            }
        }
        Ok(self.status)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Under the lock, so that an interrupt cannot end the program before the group.
        leaders().end(self.key);
    }
}

/// Ends every group for good, and runs `then` before any case can notice.
pub(crate) fn end_all(then: impl FnOnce()) {
    let mut leaders = leaders();
    leaders.is_closed = true;
    std::mem::take(&mut leaders.running).into_values().for_each(end);
    leaders.tell_guardian();
    then();
}

fn end(mut leader: Child) {
    // This fails only if the group is empty already.
    let _ = killpg(Pid::from_raw(leader.id().cast_signed()), Signal::SIGKILL);
    // The leader may have left its group.
    drop((leader.kill(), leader.wait()));
}
