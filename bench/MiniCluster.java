import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.server.MiniYARNCluster;
import org.apache.hadoop.yarn.util.Records;

/** Plays the benchmark's scenario on a new MiniYARNCluster for each case, and prints the seconds that each took. */
public final class MiniCluster {
  public static void main(String[] arguments) throws Exception {
    // The cluster's threads would keep a failed run alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
      error.printStackTrace();
      System.exit(1);
    });
    for (int played = 0; played < Integer.parseInt(arguments[0]); played++) {
      long started = System.nanoTime();
      try (MiniYARNCluster cluster = new MiniYARNCluster("case" + played, 3, 1, 1)) {
        cluster.init(configuration());
        cluster.start();
        cluster.waitForNodeManagersToConnect(10_000);
        play(cluster.getConfig());
      }
      System.out.println((System.nanoTime() - started) / 1e9);
    }
    System.exit(0);
  }

  private static Configuration configuration() {
    Configuration configuration = new YarnConfiguration();
    configuration.set("yarn.scheduler.capacity.root.queues", "a");
    configuration.set("yarn.scheduler.capacity.root.a.capacity", "100");
    // Quick heartbeats favour this side.
    configuration.set(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, "10");
    for (String key : new String[] {"resourcemanager.hostname", "resourcemanager.bind-host", "nodemanager.bind-host"}) {
      configuration.set("yarn." + key, "127.0.0.1");
    }
    return configuration;
  }

  private static void play(Configuration configuration) throws Exception {
    try (YarnClient client = YarnClient.createYarnClient(); AMRMClient<AMRMClient.ContainerRequest> master = AMRMClient.createAMRMClient()) {
      client.init(configuration);
      client.start();
      ApplicationSubmissionContext app = client.createApplication().getApplicationSubmissionContext();
      app.setQueue("a");
      app.setUnmanagedAM(true);
      app.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
      ApplicationId id = client.submitApplication(app);
      while (client.getAMRMToken(id) == null) {
        Thread.sleep(2);
      }
      Token<AMRMTokenIdentifier> token = client.getAMRMToken(id);
      token.setService(ClientRMProxy.getAMRMTokenService(configuration));
      UserGroupInformation.getCurrentUser().addToken(token);
      master.init(configuration);
      master.start();
      master.registerApplicationMaster("127.0.0.1", 0, "");
      for (int task = 0; task < 6; task++) {
        master.addContainerRequest(new AMRMClient.ContainerRequest(Resource.newInstance(1024, 1), null, null, Priority.newInstance(task)));
        while (master.allocate(0).getAllocatedContainers().isEmpty()) {
          Thread.sleep(2);
        }
      }
    }
  }
}
