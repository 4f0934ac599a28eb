package schedspec;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.FifoCandidatesSelector;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.TempQueuePerPartition;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceLimits;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractAutoCreatedLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.PlanQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.QueueCapacities;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.ReservationQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.UsersManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.QueueEntitlement;
import org.apache.hadoop.yarn.util.resource.Resources;

/** Readings of the scheduler, and the edits of queues that need no refresh. */
final class Queues {
  private final Session session;
  private final CapacityScheduler scheduler;
  private final Command command;

  Queues(Session session, Command command) {
    this.session = session;
    this.command = command;
    scheduler = session.scheduler;
  }

  /** A spec names a queue by its path below the root. Hadoop takes a full path, or a leaf's name. */
  static String nameForSubmission(CapacityScheduler scheduler, String written) {
    if (written == null) {
      return YarnConfiguration.DEFAULT_QUEUE_NAME;
    }
    CSQueue belowRoot = scheduler.getQueue("root." + written);
    boolean isPath = belowRoot == null ? written.contains(".") && !written.startsWith("root.") : belowRoot != scheduler.getQueue(written);
    return isPath ? "root." + written : written;
  }

  private CSQueue queue() throws Refusal {
    CSQueue queue = scheduler.getQueue(nameForSubmission(scheduler, command.text("queue")));
    if (queue == null) {
      throw new Refusal("unknown-queue", "there is no queue " + command.text("queue"));
    }
    return queue;
  }

  static boolean isLeaf(CSQueue queue) {
    return queue.getChildQueues() == null;
  }

  private CSQueue leaf() throws Refusal {
    if (!isLeaf(queue())) {
      throw new Refusal("not-a-leaf", queue().getQueuePath() + " is not a leaf");
    }
    return queue();
  }

  Object answer() throws Exception {
    switch (command.text("type")) {
      case "queues":
        return paths(scheduler.getRootQueue(), new ArrayList<>());
      case "find_queue":
        return Command.map(
            "path", queue().getQueuePath(),
            "is_leaf", isLeaf(queue()),
            "is_plan", queue() instanceof PlanQueue,
            "is_managed", queue() instanceof AbstractAutoCreatedLeafQueue);
      case "queue":
        return capacities(queue(), command.partition());
      case "usage":
        return usage(queue().getQueueResourceUsage(), command.partition());
      case "user":
        return user(leaf(), command.text("user"), command.partition());
      case "is_active":
        return isActive(session, session.app(command));
      case "reservation":
        return reservation();
      case "marked":
        return session.manager.marked().stream().map(container -> container.getContainerId().toString()).toArray();
      case "preemption":
        return preemption();
      case "change_usage":
        changeUsage(leaf(), command.text("counter"), command.partition());
        return null;
      default:
        editManagedQueue();
        return null;
    }
  }

  private static List<String> paths(CSQueue parent, List<String> paths) {
    for (CSQueue child : isLeaf(parent) ? Collections.<CSQueue>emptyList() : parent.getChildQueues()) {
      paths.add(child.getQueuePath());
      paths(child, paths);
    }
    return paths;
  }

  private Object capacities(CSQueue queue, String partition) throws Exception {
    QueueCapacities shares = queue.getQueueCapacities();
    return Command.map(
        "shares", Command.map(
            "capacity", shares.getCapacity(partition),
            "max_capacity", shares.getMaximumCapacity(partition),
            "absolute_capacity", shares.getAbsoluteCapacity(partition),
            "absolute_max_capacity", shares.getAbsoluteMaximumCapacity(partition),
            "used_capacity", shares.getUsedCapacity(partition),
            "absolute_used_capacity", shares.getAbsoluteUsedCapacity(partition)),
        "amounts", Command.map(
            "guarantee", Command.amounts(queue.getEffectiveCapacity(partition)),
            "limit", Command.amounts(queue.getEffectiveMaxCapacity(partition)),
            "am_limit", isLeaf(queue) ? amounts(queue, "getAMResourceLimitPerPartition", partition) : null));
  }

  private static Object amounts(CSQueue leaf, String method, Object... arguments) throws Exception {
    return Command.amounts((Resource) Members.call(leaf, method, arguments));
  }

  private static Object usage(ResourceUsage usage, String partition) {
    return Command.map(
        "used", Command.amounts(usage.getUsed(partition)),
        "pending", Command.amounts(usage.getPending(partition)),
        "reserved", Command.amounts(usage.getReserved(partition)),
        "am_used", Command.amounts(usage.getAMUsed(partition)));
  }

  private Object user(CSQueue leaf, String name, String partition) throws Exception {
    UsersManager.User user = (UsersManager.User) Members.call(leaf, "getUser", name);
    if (user == null) {
      throw new Refusal("unknown-user", "the user " + name + " has no application in " + leaf.getQueuePath());
    }
    return Command.map(
        "used", Command.amounts(user.getUsed(partition)),
        "am_used", Command.amounts(user.getConsumedAMResources(partition)),
        "limit", Command.amounts(userLimit(scheduler, leaf, name, partition)),
        "am_limit", amounts(leaf, "getUserAMResourceLimitPerPartition", partition, name));
  }

  static Resource userLimit(CapacityScheduler scheduler, CSQueue leaf, String user, String partition) throws Exception {
    SchedulingMode mode = SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY;
    return (Resource) Members.call(leaf, "getResourceLimitForActiveUsers", user, scheduler.getClusterResource(), partition, mode);
  }

  static boolean isActive(Session session, Session.App app) throws Exception {
    Collection<?> active = (Collection<?>) Members.call(session.queueOf(app), "getApplications");
    return active.contains(session.scheduler.getApplicationAttempt(app.attempt()));
  }

  /** The application and the ask that a node is reserved for. */
  private Object reservation() {
    RMContainer reserved = scheduler.getNode(session.nodes.get(command.get("node")).getNodeID()).getReservedContainer();
    if (reserved == null) {
      return null;
    }
    long ask = Math.max(0, reserved.getReservedSchedulerKey().getAllocationRequestId());
    return Arrays.asList((long) reserved.getApplicationAttemptId().getApplicationId().getId(), ask);
  }

  /** A policy of its own copies the queues and works the figures out. With no selectors, it marks nothing. */
  private Object preemption() throws Exception {
    ProportionalCapacityPreemptionPolicy policy = session.manager.monitor(ProportionalCapacityPreemptionPolicy.class);
    List<?> selectors = (List<?>) Members.field(policy.getClass(), "candidatesSelectionPolicies").get(policy);
    Object fifo = selectors.stream().filter(FifoCandidatesSelector.class::isInstance).findFirst().get();
    selectors.clear();
    policy.editSchedule();
    Resource total = scheduler.getClusterResource();
    float perRound = Members.field(policy.getClass(), "percentageClusterPreemptionAllowed").getFloat(policy);
    Object calculator = Members.field(FifoCandidatesSelector.class, "preemptableAmountCalculator").get(fifo);
    Members.call(calculator, "computeIdealAllocation", total, Resources.multiply(total, perRound));
    if (!policy.getAllPartitions().contains(command.partition())) {
      throw new Refusal("unknown-label", "the cluster has no label " + command.partition());
    }
    TempQueuePerPartition queue = policy.getQueueByPartition(queue().getQueuePath(), command.partition());
    boolean isOn = session.manager.monitors.stream().anyMatch(policy.getClass()::isInstance);
    return Command.map("ideal", Command.amounts(queue.getIdealAssigned()), "target", Command.amounts(isOn ? target(queue) : null));
  }

  private static Resource target(TempQueuePerPartition queue) {
    if (queue.getChildren().isEmpty()) {
      return queue.getActuallyToBePreempted();
    }
    Resource sum = Resource.newInstance(0, 0);
    for (TempQueuePerPartition child : queue.getChildren()) {
      Resources.addTo(sum, target(child));
    }
    return sum;
  }

  /** Calls a method such as incUsed on a leaf's ResourceUsage, and passes the difference on to its ancestors. */
  private void changeUsage(CSQueue leaf, String counter, String partition) throws Exception {
    ResourceUsage usage = leaf.getQueueResourceUsage();
    Resource before = Resources.clone((Resource) Members.call(usage, "get" + counter, partition));
    Members.call(usage, command.text("verb") + counter, partition, command.resource("resources", false));
    Resource growth = Resources.subtract((Resource) Members.call(usage, "get" + counter, partition), before);
    for (CSQueue ancestor = leaf.getParent(); ancestor != null; ancestor = ancestor.getParent()) {
      Members.call(ancestor.getQueueResourceUsage(), "inc" + counter, partition, growth);
    }
  }

  private float share(String key, float otherwise) {
    return command.get(key) == null ? otherwise : ((Number) command.get(key)).floatValue();
  }

  private void editManagedQueue() throws Exception {
    CSQueue queue = queue();
    try {
      if (command.text("type").equals("entitle")) {
        float capacity = share("capacity", queue.getCapacity());
        scheduler.setEntitlement(queue.getQueuePath(), new QueueEntitlement(capacity, share("max_capacity", queue.getMaximumCapacity())));
      } else if (command.text("type").equals("add_reservation")) {
        scheduler.addQueue(reservationQueue((PlanQueue) queue, command.text("name")));
      } else {
        scheduler.removeQueue(queue.getQueuePath());
      }
    } catch (YarnException | IOException | IllegalArgumentException error) {
      throw new Refusal(error);
    } finally {
      Resource total = scheduler.getClusterResource();
      scheduler.getRootQueue().updateClusterResource(total, new ResourceLimits(total));
    }
  }

  /** Since 3.4, its constructor takes a context in place of the scheduler. */
  private Queue reservationQueue(PlanQueue plan, String name) throws Exception {
    Constructor<?> constructor = ReservationQueue.class.getConstructors()[0];
    boolean takesScheduler = constructor.getParameterTypes()[0].isInstance(scheduler);
    return (Queue) constructor.newInstance(takesScheduler ? scheduler : Members.call(scheduler, "getQueueContext"), name, plan);
  }
}
