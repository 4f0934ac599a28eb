package schedspec;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceLimits;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.activities.ActivitiesLogger;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.activities.ActivitiesManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.activities.ActivityDiagnosticConstant;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.UsersManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.SimpleCandidateNodeSet;
import org.apache.hadoop.yarn.server.resourcemanager.webapp.dao.ActivityNodeInfo;
import org.apache.hadoop.yarn.server.resourcemanager.webapp.dao.NodeAllocationInfo;

/** Why an application's ask waits, in YARN's own words. */
final class Explanation {
  /** Nodes with the same partition and free room give the same answer, and so many kinds are enough. */
  private static final int MOST_KINDS_OF_NODE = 50;

  private final Session session;
  private final CapacityScheduler scheduler;
  private final Session.App app;
  private final FiCaSchedulerApp attempt;
  private final String partition;

  Explanation(Session session, Command command) {
    this.session = session;
    scheduler = session.scheduler;
    app = session.app(command);
    attempt = scheduler.getApplicationAttempt(app.attempt());
    ResourceRequest ask = app.isRegistered ? app.asks.get(command.number("ask")) : app.real.getAMResourceRequests().get(0);
    partition = ask.getNodeLabelExpression() == null ? "" : ask.getNodeLabelExpression();
  }

  String text() throws Exception {
    if (Queues.isActive(session, app)) {
      return (app.isRegistered ? "" : "its application's master waits: ") + obstacles();
    } else if (!attempt.isRunnable()) {
      return "Application is added to the scheduler and is not runnable: a max-parallel-apps limit of its user, its queue or an ancestor is reached";
    } else if (!app.isRegistered) {
      return app.real.getDiagnostics().toString().replaceFirst("^\\[.*?] ", "").trim();
    }
    // YARN keeps no diagnostic for an unmanaged master, though it has the words.
    StringBuilder details = new StringBuilder(SchedulerApplicationAttempt.AMState.INACTIVATED.getDiagnosticMessage());
    Members.call(attempt, "getPendingAppDiagnosticMessage", details);
    return details.toString().trim();
  }

  private String obstacles() throws Exception {
    Map<String, String> ofKinds = new HashMap<>();
    Map<String, Integer> counts = new TreeMap<>();
    List<FiCaSchedulerNode> nodes = new ArrayList<>(scheduler.getAllNodes());
    nodes.removeIf(node -> !node.getPartition().equals(partition));
    nodes.sort(Comparator.comparing(FiCaSchedulerNode::getUnallocatedResource).reversed().thenComparing(FiCaSchedulerNode::getNodeID));
    for (FiCaSchedulerNode node : nodes) {
      String kind = node.getUnallocatedResource() + " of " + node.getTotalResource();
      if (node.getReservedContainer() != null) {
        counts.merge("Node has been reserved", 1, Integer::sum);
      } else if (ofKinds.containsKey(kind) || ofKinds.size() < MOST_KINDS_OF_NODE) {
        counts.merge(ofKinds.computeIfAbsent(kind, any -> tryNode(node)), 1, Integer::sum);
      }
    }
    if (counts.isEmpty()) {
      return partition.isEmpty() ? "no node is without a label" : "no node has the label " + partition;
    }
    StringJoiner text = new StringJoiner("; ");
    counts.forEach((cause, count) -> text.add(cause + " (" + count + (count == 1 ? " node)" : " nodes)")));
    CSQueue queue = session.queueOf(app);
    Resource used = ((UsersManager.User) Members.call(queue, "getUser", attempt.getUser())).getUsed(partition);
    text.add(queue.getQueuePath() + " uses " + queue.getQueueResourceUsage().getUsed(partition)
        + " of at most " + queue.getEffectiveMaxCapacity(partition));
    text.add("the user " + attempt.getUser() + " uses " + used + " of at most " + Queues.userLimit(scheduler, queue, attempt.getUser(), partition));
    return text.toString();
  }

  /** Has the scheduler propose a container for a node, which is not committed, and reads what it recorded. */
  private String tryNode(FiCaSchedulerNode node) {
    ActivitiesManager activities = scheduler.getActivitiesManager();
    activities.recordNextNodeUpdateActivities(node.getNodeID().toString());
    ActivitiesLogger.NODE.startNodeUpdateRecording(activities, node.getNodeID());
    Resource total = scheduler.getClusterResource();
    ResourceLimits limits = new ResourceLimits(session.context.getNodeLabelManager().getResourceByLabel(partition, total));
    scheduler.getRootQueue().assignContainers(total, new SimpleCandidateNodeSet<>(node), limits, SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY);
    ActivitiesLogger.NODE.finishNodeUpdateRecording(activities, node.getNodeID(), partition);
    String cause = null;
    List<NodeAllocationInfo> recorded = activities.getActivitiesInfo(node.getNodeID().toString(), null).getAllocations();
    for (NodeAllocationInfo allocation : recorded == null ? Collections.<NodeAllocationInfo>emptyList() : recorded) {
      cause = deepestCause(allocation.getRoot(), "root");
    }
    return cause == null ? "its turn has not come" : cause;
  }

  /** Follows the record down through the application's queues, to the application and its requests. */
  private String deepestCause(ActivityNodeInfo record, String queue) {
    String name = record.getName() == null ? "" : record.getName();
    boolean isQueue = name.startsWith("root");
    boolean isOfOthers = isQueue
        ? !(session.queueOf(app).getQueuePath() + ".").startsWith(name + ".")
        : name.startsWith("application_") && !name.equals(app.real.getApplicationId().toString());
    if (isOfOthers) {
      return null;
    }
    String place = isQueue ? name : queue;
    for (ActivityNodeInfo child : record.getChildren() == null ? Collections.<ActivityNodeInfo>emptyList() : record.getChildren()) {
      String cause = deepestCause(child, place);
      if (cause != null) {
        return cause;
      }
    }
    String words = record.getDiagnostic() == null ? "" : record.getDiagnostic().replaceAll("\\s+", " ").trim();
    return words.isEmpty() || words.equals(ActivityDiagnosticConstant.REQUEST_DO_NOT_NEED_RESOURCE) ? null : place + ": " + words;
  }
}
