package schedspec;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.RMServerUtils;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEventType;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptContainerFinishedEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.Resources;

/** One case. It stands in for the applications' masters, and reports what becomes of their containers. */
final class Session {
  /** The number of the ask that a master's own container answers. */
  private static final long MASTER = 0;

  final Manager manager = new Manager();
  final CapacityScheduler scheduler;
  final RMContext context;
  final Nodes nodes;

  /** The applications that have not ended, by number. */
  private final Map<Integer, App> apps = new HashMap<>();
  private final Map<String, RMContainer> containers = new HashMap<>();
  private final Set<App> withNewContainers = new LinkedHashSet<>();
  private List<Object> changes = new ArrayList<>();

  static final class App {
    RMApp real;
    final Map<Long, ResourceRequest> asks = new TreeMap<>();
    /** Only a master that runs can ask for more. */
    boolean isRegistered;

    ApplicationAttemptId attempt() {
      return ApplicationAttemptId.newInstance(real.getApplicationId(), 1);
    }
  }

  Session(Command command) throws Exception {
    manager.begin(Settings.of(command));
    scheduler = manager.capacity();
    context = manager.getRMContext();
    nodes = new Nodes(manager);
    manager.events.observer = this::observe;
    try {
      for (Object label : command.list("non_exclusive_labels")) {
        nodes.addLabel((String) label, false);
      }
    } catch (Refusal refusal) {
      manager.end();
      throw refusal;
    }
  }

  /** The intervals that the virtual clock must keep, in milliseconds, and the resources that are counted. */
  Object timing() {
    boolean isMemoryOnly = scheduler.getResourceCalculator() instanceof DefaultResourceCalculator;
    return Command.map(
        "heartbeat", manager.settings.getLong(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, 1000),
        "node_expiry", manager.settings.getLong(YarnConfiguration.RM_NM_EXPIRY_INTERVAL_MS, 600_000),
        "monitors", manager.monitors.stream().map(SchedulingEditPolicy::getMonitoringInterval).toArray(),
        "counted", isMemoryOnly ? Collections.singleton(ResourceInformation.MEMORY_URI) : Command.amounts(null).keySet());
  }

  Object takeNews() {
    catchUp();
    List<Object> taken = changes;
    changes = new ArrayList<>();
    boolean hasReservations = scheduler.getRootQueueMetrics().getReservedContainers() > 0
        || !scheduler.getRootQueue().getQueueResourceUsage().getAllReserved().equals(Resources.none());
    return Command.map("changes", taken, "has_marks", !manager.marked().isEmpty(), "has_reservations", hasReservations);
  }

  App app(Command command) {
    return apps.get((Integer) command.get("app"));
  }

  private void observe(Event<?> event) {
    if (event.getType() == RMAppAttemptEventType.CONTAINER_ALLOCATED) {
      App app = apps.get(((RMAppAttemptEvent) event).getApplicationAttemptId().getApplicationId().getId());
      if (app.isRegistered) {
        withNewContainers.add(app);
      }
    } else if (event.getType() == AMLauncherEventType.LAUNCH) {
      RMAppAttempt attempt = ((AMLauncherEvent) event).getAppAttempt();
      App app = apps.get(attempt.getAppAttemptId().getApplicationId().getId());
      launch(app, attempt.getMasterContainer(), MASTER);
      manager.events.send(new RMAppAttemptEvent(app.attempt(), RMAppAttemptEventType.LAUNCHED));
      register(app);
    } else if (event instanceof RMAppAttemptContainerFinishedEvent) {
      ContainerId id = ((RMAppAttemptContainerFinishedEvent) event).getContainerStatus().getContainerId();
      RMContainer container = containers.remove(id.toString());
      if (container != null) {
        changes.add(Command.map("ended", id.toString()));
      }
      // A master that was preempted or lost would be started again, and a task runs only once.
      if (container != null && container.isAMContainer()) {
        end(id.getApplicationAttemptId().getApplicationId().getId());
      }
    }
  }

  private void register(App app) {
    app.isRegistered = true;
    manager.events.send(new RMAppAttemptRegistrationEvent(app.attempt(), "127.0.0.1", 0, ""));
    allocate(app, new ArrayList<>(app.asks.values()));
  }

  private void allocate(App app, List<ResourceRequest> asks) {
    // The scheduler keeps an ask, and counts down in it.
    asks.replaceAll(ResourceRequest::clone);
    Allocation given = scheduler.allocate(app.attempt(), asks, null, Collections.emptyList(), null, null, new ContainerUpdates());
    given.getContainers().forEach(container -> launch(app, container, container.getAllocationRequestId()));
  }

  private void launch(App app, Container container, long ask) {
    RMContainer real = scheduler.getRMContainer(container.getId());
    real.handle(new RMContainerEvent(container.getId(), RMContainerEventType.LAUNCHED));
    containers.put(container.getId().toString(), real);
    boolean isBorrowed = !real.getNodeLabelExpression().equals(scheduler.getNode(container.getNodeId()).getPartition());
    changes.add(Command.map("launched", Command.map(
        "container", container.getId().toString(),
        "app", app.real.getApplicationId().getId(),
        "ask", ask,
        "node", nodes.numberOf(container.getNodeId()),
        "resources", Command.amounts(container.getResource()),
        "is_exempt", isBorrowed || real.getReservedNode() != null)));
  }

  private void catchUp() {
    manager.events.drain();
    while (!withNewContainers.isEmpty()) {
      App app = withNewContainers.iterator().next();
      withNewContainers.remove(app);
      allocate(app, new ArrayList<>());
      manager.events.drain();
    }
  }

  /** Gives each node one heartbeat, and says whether any placed or reserved a container. */
  Object heartbeats(Command command) {
    boolean hasChanged = false;
    for (Object number : command.list("nodes")) {
      RMNode node = nodes.get(number);
      SchedulerNode known = scheduler.getNode(node.getNodeID());
      int before = changes.size();
      boolean wasReserved = known.getReservedContainer() != null;
      manager.events.send(new NodeUpdateSchedulerEvent(node));
      catchUp();
      hasChanged |= changes.size() != before || wasReserved != (known.getReservedContainer() != null);
    }
    return hasChanged;
  }

  private static ResourceRequest request(Command command, int priority) throws Refusal {
    return ResourceRequest.newBuilder()
        .priority(Priority.newInstance(priority))
        .resourceName(ResourceRequest.ANY)
        .capability(command.resource("resources", false))
        .nodeLabelExpression(command.text("label"))
        .build();
  }

  /** Submits an application. Without "master", its master is unmanaged. */
  Object submit(Command command) throws Exception {
    String user = command.text("user");
    if (command.get("groups") != null) {
      Settings.GivenGroups.OF_USERS.put(user, command.list("groups").stream().map(Object::toString).collect(Collectors.toList()));
      Groups.getUserToGroupsMappingService().refresh();
    }
    ApplicationSubmissionContext submission = Records.newRecord(ApplicationSubmissionContext.class);
    ApplicationId id = ApplicationId.newInstance(Manager.EPOCH, (int) command.number("app"));
    submission.setApplicationId(id);
    submission.setApplicationName(command.text("name"));
    submission.setQueue(Queues.nameForSubmission(scheduler, command.text("queue")));
    submission.setPriority(command.get("priority") == null ? null : Priority.newInstance((int) command.number("priority")));
    submission.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
    submission.setMaxAppAttempts(1);
    submission.setUnmanagedAM(!command.flag("master"));
    if (command.flag("master")) {
      submission.setAMContainerResourceRequests(new ArrayList<>(Collections.singleton(request(command, 0))));
    }
    try {
      Members.call(manager.apps(), "submitApplication", submission, manager.clock.getTime(), user);
    } catch (InvocationTargetException error) {
      throw error.getCause() instanceof YarnException ? new Refusal(error) : error;
    }
    App app = new App();
    app.real = context.getRMApps().get(id);
    manager.events.drain();
    if (app.real.getState() == RMAppState.FAILED) {
      throw new Refusal(null, app.real.getDiagnostics().toString());
    }
    apps.put(id.getId(), app);
    if (!command.flag("master")) {
      register(app);
    }
    return Command.map("queue", queueOf(app).getQueuePath(), "lifetime", queueOf(app).getDefaultApplicationLifetime());
  }

  CSQueue queueOf(App app) {
    return (CSQueue) scheduler.getApplicationAttempt(app.attempt()).getQueue();
  }

  /** Adds a request for containers to an application. */
  Object ask(Command command) throws Refusal {
    App app = app(command);
    ResourceRequest ask = request(command, 1);
    ask.setAllocationRequestId(command.number("ask"));
    String queue = queueOf(app).getQueuePath();
    try {
      boolean hasLabels = YarnConfiguration.areNodeLabelsEnabled(manager.settings);
      List<ResourceRequest> asks = Collections.singletonList(ask);
      RMServerUtils.normalizeAndValidateRequests(asks, scheduler.getMaximumResourceCapability(queue), queue, scheduler, context, hasLabels);
    } catch (YarnException error) {
      throw new Refusal(error);
    }
    app.asks.put(command.number("ask"), ask);
    return setCount(command);
  }

  Object setCount(Command command) {
    App app = app(command);
    ResourceRequest ask = app.asks.get(command.number("ask"));
    ask.setNumContainers((int) command.number("count"));
    if (app.isRegistered) {
      allocate(app, new ArrayList<>(Collections.singleton(ask)));
    }
    return null;
  }

  /** Frees a container with no heartbeat, since that would place another in the same move. */
  Object endContainer(Command command) {
    RMContainer container = containers.get(command.text("container"));
    if (container != null) {
      ContainerStatus status = ContainerStatus.newInstance(container.getContainerId(), ContainerState.COMPLETE, "", 0);
      scheduler.completedContainer(container, status, RMContainerEventType.FINISHED);
    }
    return null;
  }

  Object endApp(Command command) {
    end((int) command.number("app"));
    return null;
  }

  private void end(int number) {
    App app = apps.remove(number);
    if (app != null) {
      withNewContainers.remove(app);
      changes.add(Command.map("app_ended", number));
      manager.events.send(new RMAppEvent(app.real.getApplicationId(), RMAppEventType.KILL, "ended"));
    }
  }
}
