package schedspec;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.impl.MetricsSystemImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.nodelabels.NodeAttributesManager;
import org.apache.hadoop.yarn.security.YarnAuthorizationProvider;
import org.apache.hadoop.yarn.server.resourcemanager.ClusterMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.RMAppManager;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingMonitorManager;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.NodeAttributesManagerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.util.Clock;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** A real ResourceManager that is initialized and never started, so that it has no port and no thread at work. */
final class Manager extends ResourceManager {
  /** Virtual time begins here, in 2001, so that no timestamp is zero. */
  static final long EPOCH = 1_000_000_000_000L;

  final EventQueue events = new EventQueue();
  final List<SchedulingEditPolicy> monitors = new ArrayList<>();
  final Clock clock = () -> EPOCH + this.now;

  /** Virtual milliseconds. */
  long now;
  Configuration settings;

  void begin(Configuration configuration) throws Exception {
    try {
      DefaultMetricsSystem.setMiniClusterMode(true);
      setClusterTimeStamp(EPOCH);
      Settings.GivenGroups.OF_USERS.clear();
      Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(configuration);
      ResourceUtils.resetResourceTypes(configuration);
      init(configuration);
      setRMStateStore(new InlineStore(configuration));
      rmContext.getContainerTokenSecretManager().rollMasterKey();
      rmContext.getNMTokenSecretManager().rollMasterKey();
      // Unlike the others, this one makes its first key when it starts. Its next is due in a day.
      rmContext.getAMRMTokenSecretManager().start();
      makeMonitors(configuration);
    } catch (RuntimeException error) {
      end();
      throw new Refusal(error);
    }
  }

  /** Stops it, and clears what Hadoop keeps in static fields. */
  void end() {
    if (activeServices != null) {
      activeServices.stop();
    }
    stop();
    QueueMetrics.clearQueueMetrics();
    ClusterMetrics.destroy();
    CapacitySchedulerMetrics.destroy();
    DefaultMetricsSystem.shutdown();
    DefaultMetricsSystem.setInstance(new MetricsSystemImpl());
    YarnAuthorizationProvider.destroy();
  }

  CapacityScheduler capacity() {
    return (CapacityScheduler) scheduler;
  }

  void refresh(Configuration configuration) throws Exception {
    try {
      scheduler.reinitialize(configuration, rmContext);
    } catch (IOException | RuntimeException error) {
      throw new Refusal(error);
    }
    makeMonitors(configuration);
  }

  /** A monitor that stays configured keeps its state, such as the containers that it has marked. */
  private void makeMonitors(Configuration configuration) throws ReflectiveOperationException {
    settings = configuration;
    boolean areOn = configuration.getBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, false);
    List<String> names = new ArrayList<>();
    if (areOn) {
      names.addAll(configuration.getTrimmedStringCollection(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES));
    }
    // This one deletes idle dynamic queues by real time.
    names.removeIf(name -> name.endsWith(".AutoCreatedQueueDeletionPolicy"));
    monitors.removeIf(monitor -> !names.remove(monitor.getClass().getName()));
    for (String name : names) {
      monitors.add(monitor(Class.forName(name).asSubclass(SchedulingEditPolicy.class)));
    }
  }

  <T extends SchedulingEditPolicy> T monitor(Class<T> type) throws ReflectiveOperationException {
    try {
      return type.getConstructor(RMContext.class, CapacityScheduler.class, Clock.class).newInstance(rmContext, scheduler, clock);
    } catch (NoSuchMethodException takesNoClock) {
      T monitor = type.getConstructor().newInstance();
      monitor.init(settings, rmContext, scheduler);
      return monitor;
    }
  }

  /** Runs each monitor whose interval ends now. */
  void runMonitors() {
    for (SchedulingEditPolicy monitor : monitors) {
      if (now % Math.max(1, monitor.getMonitoringInterval()) == 0) {
        monitor.editSchedule();
        events.drain();
      }
    }
  }

  /** The containers that are marked for preemption. */
  List<RMContainer> marked() {
    List<RMContainer> marked = new ArrayList<>();
    for (SchedulingEditPolicy monitor : monitors) {
      if (monitor instanceof ProportionalCapacityPreemptionPolicy) {
        marked.addAll(((ProportionalCapacityPreemptionPolicy) monitor).getToPreemptContainers().keySet());
      }
    }
    return marked;
  }

  RMAppManager apps() {
    return rmAppManager;
  }

  @Override
  protected Dispatcher createDispatcher() {
    return events;
  }

  @Override
  protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
    return event -> scheduler.handle(event);
  }

  @Override
  protected ResourceScheduler createScheduler() {
    ResourceScheduler made = super.createScheduler();
    if (!(made instanceof CapacityScheduler)) {
      throw new IllegalArgumentException(made.getClass().getSimpleName() + " is not supported: only the CapacityScheduler is");
    }
    ((CapacityScheduler) made).setClock(clock);
    try {
      Members.field(AbstractYarnScheduler.class, "schedulingMonitorManager").set(made, new NoMonitorThreads());
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
    return made;
  }

  @Override
  protected ApplicationMasterLauncher createAMLauncher() {
    return new ApplicationMasterLauncher(rmContext) {
      @Override
      public void handle(AMLauncherEvent event) {}
    };
  }

  @Override
  protected RMNodeLabelsManager createNodeLabelManager() {
    return new RMNodeLabelsManager() {
      @Override
      protected void initNodeLabelStore(Configuration configuration) {}

      @Override
      protected void initDispatcher(Configuration configuration) {}

      @Override
      protected void stopDispatcher() {}
    };
  }

  @Override
  protected NodeAttributesManager createNodeAttributesManager() {
    NodeAttributesManagerImpl manager = new NodeAttributesManagerImpl() {
      @Override
      protected void initNodeAttributeStore(Configuration configuration) {}

      @Override
      protected void initDispatcher(Configuration configuration) {}

      @Override
      protected void startDispatcher() {}
    };
    manager.setRMContext(rmContext);
    return manager;
  }

  @Override
  protected void doSecureLogin() {}

  /** A refresh would start a thread for each monitor. */
  private static final class NoMonitorThreads extends SchedulingMonitorManager {
    @Override
    public void initialize(RMContext context, Configuration configuration) {}

    @Override
    public void reinitialize(RMContext context, Configuration configuration) {}
  }

  /** Stores nothing, and says at once that it has. */
  private static final class InlineStore extends NullRMStateStore {
    InlineStore(Configuration configuration) {
      init(configuration);
    }

    @Override
    @SuppressWarnings("rawtypes")
    protected EventHandler getRMStateStoreEventHandler() {
      return rmStateStoreEventHandler;
    }
  }
}
