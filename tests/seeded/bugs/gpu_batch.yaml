- name: half-a-gang-starts
  about: The workers that fit are launched although the rest do not.
  edits:
    - file: gpu_batch.rs
      find: let (agent, left) = allowed.min_by_key(|(agent, _)| in_rack(agent))?;
      replace: |
        let chosen = allowed.min_by_key(|(agent, _)| in_rack(agent));
        if BUG && chosen.is_none() && !hosts.is_empty() { break; }
        let (agent, left) = chosen?;

- name: production-is-evicted
  about: Priority alone decides who is evicted.
  edits:
    - file: gpu_batch.rs
      find: self.queue_of(*other).preemptible
      replace: (BUG || self.queue_of(*other).preemptible)

- name: evicted-before-grace-ends
  about: A victim is stopped at the next pass of the scheduler, whatever the time.
  edits:
    - file: gpu_batch.rs
      find: if end <= now
      replace: if BUG || end <= now

- name: rack-is-overfilled
  about: The limit for a rack is off by one.
  edits:
    - file: gpu_batch.rs
      find: in_rack(agent) < self.config.max_per_rack
      replace: in_rack(agent) < self.config.max_per_rack + usize::from(BUG)

- name: ties-reversed
  about: No bug. Among equals, the last agent is chosen and the oldest job is evicted.
  edits:
    - file: gpu_batch.rs
      find: allowed.min_by_key(|(agent, _)| in_rack(agent))
      replace: |
        { let mut all: Vec<_> = allowed.collect(); if BUG { all.reverse(); } all }
            .into_iter().min_by_key(|(agent, _)| in_rack(agent))
    - file: gpu_batch.rs
      find: Reverse(*other)
      replace: Reverse(if BUG { usize::MAX - *other } else { *other })
