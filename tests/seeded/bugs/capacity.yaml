# Each is a bug that was reported in a public scheduler, translated to this one.

# https://github.com/volcano-sh/volcano/issues/1860
- name: limit-ignores-task-size
  about: The limit check asks only whether the queue is full already, so one large task overshoots.
  edits:
    - file: capacity/placement.rs
      find: let more = moved(size, -1, charged);
      replace: let more = if BUG { [1, 1] } else { moved(size, -1, charged) };
    - file: capacity/partition.rs
      find: self.rules.fits(pair(floor), moved(
      replace: self.rules.fits(if BUG { [1, 1] } else { pair(floor) }, moved(

# https://github.com/apache/yunikorn-core/pull/64
- name: order-by-raw-usage
  about: Queues are ordered by what they use, whatever their guarantees.
  edits:
    - file: capacity/partition.rs
      find: self.used_share(queue).over(&capacity);
      replace: self.used_share(queue).over(if BUG { &Exact::ONE } else { &capacity });

# https://github.com/apache/yunikorn-core/pull/256
- name: finish-leaks-held-resources
  about: What a finished application had reserved stays charged to its queue.
  edits:
    - file: capacity/submit.rs
      find: self.set_phase(task, Phase::Ended);
      replace: |
        if BUG && matches!(self.tasks[task].phase, Phase::Reserving { .. }) {
            let size = self.batch(task).size.clone();
            for counter in [Counter::Used, Counter::Reserved] {
                self.partitions[partition].charge(&self.tree, self.apps[app].queue, counter, 1, &size);
            }
        }
        self.set_phase(task, Phase::Ended);

# https://github.com/kubernetes-sigs/kueue/issues/5937
- name: stale-limit-after-shrink
  about: Limits go on counting an agent that has left.
  edits:
    - file: capacity/nodes.rs
      find: |-
        self.take_offers(node);
      replace: |-
        self.take_offers(node);
        self.nodes.all[node].present &= !BUG;

# https://github.com/kubernetes-sigs/kueue/issues/2678
- name: lowering-forgets-usage
  about: What a queue uses is no longer counted once its entitlement is taken away.
  edits:
    - file: capacity/queues.rs
      find: self.changed.insert(DEFAULT);
      replace: |
        let partition = &mut self.partitions[DEFAULT];
        if BUG && partition.shares[queue].abs_max.is_zero() {
            let used = partition.shares[queue].ledger[Counter::Used].clone();
            partition.charge(&self.tree, queue, Counter::Used, -1, &used);
        }
        self.changed.insert(DEFAULT);

# https://github.com/apache/hadoop/pull/4043
- name: dominant-share-of-wrong-total
  about: The limit is checked in the resource that is dominant in the whole cluster, not in the partition.
  edits:
    - file: capacity/partition.rs
      find: "pub total: Pair,"
      replace: "pub total: Pair, pub cluster: Pair,"
    - file: capacity/partition.rs
      find: "total: Pair::default(),"
      replace: "total: Pair::default(), cluster: Pair::default(),"
    - file: capacity/nodes.rs
      find: "fn totals_changed(&mut self, driver: &mut dyn Driver) {"
      replace: |
        fn totals_changed(&mut self, driver: &mut dyn Driver) {
            let cluster = self.partitions.values().fold([0, 0], |sum, partition| moved(sum, 1, partition.total));
            self.partitions.values_mut().for_each(|partition| partition.cluster = cluster);
    - file: capacity/partition.rs
      find: "pub fn headroom(&self, queue: QueueId) -> Pair {"
      replace: |
        pub fn headroom(&self, queue: QueueId) -> Pair {
            let (mut room, used) = (self.true_headroom(queue), self.counter(queue, Counter::Used));
            if BUG && self.rules.counted == 2 {
                room[usize::from(used[0] * self.cluster[1] >= used[1] * self.cluster[0])] = i64::MAX.into();
            }
            room
        }

        fn true_headroom(&self, queue: QueueId) -> Pair {
